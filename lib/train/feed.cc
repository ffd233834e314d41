// SPDX-License-Identifier: GPL-3.0-or-later
#include "train/feed.h"

#include "base/error.h"
#include "base/parallel.h"
#include "signal/radioml.h"

#include <numeric>

namespace gr::amc {
namespace {

//! The network's index of each of the profile's classes that training will use.
std::vector<int>
label_map(const profile& signals, const std::vector<int>& used, const network& trained)
{
    require(trained.graph.frame_length() == signals.frame_length,
            "the model takes frames of ", trained.graph.frame_length(),
            " samples, and the data has ", signals.frame_length);
    std::vector<int> out(signals.labels.size(), -1);
    for (const int label : used)
        out[label] =
            choose("class for this model", signals.labels[label], trained.labels);
    return out;
}

std::vector<double> default_snr_labels(const std::string& preset)
{
    // Most of a short run goes where the classes can be told apart, but only just.
    if (preset != "paper")
        return { -10, -6, -4, -2, -1, 0,  1,  2,  3,  4,  5,  6,  7, 8,
                 8,   9,  9,  10, 10, 10, 11, 12, 13, 14, 16, 20, 30 };
    std::vector<double> all;
    for (int label = -20; label <= 30; label += 2)
        all.push_back(label);
    return all;
}

class generated_feed : public feed
{
public:
    generated_feed(const train_options& options, const network& trained, int threads)
        : d_signals(find_profile(trained.profile)),
          d_classes(d_signals.indices(options.classes)),
          d_labels(label_map(d_signals, d_classes, trained)),
          d_snr_labels(options.snr_labels.empty() ? default_snr_labels(options.preset)
                                                  : options.snr_labels),
          d_received_share(options.received_share),
          d_seed(options.seed),
          d_threads(threads)
    {
        for (const double label : d_snr_labels)
            noise_level{ .snr_label = label }.validate();
    }

    void fill(int64_t first, gr_complex* frames, std::span<int64_t> labels) override
    {
        parallel_for(d_threads, std::ssize(labels), [&](int64_t i, int) {
            // Not the generator's own stream, so no seed of amc.generate repeats these.
            random_stream random(d_seed, stream::batch, first + i);
            const int label = d_classes[random.below(std::ssize(d_classes))];
            const noise_level noise{
                .snr_label = d_snr_labels[random.below(std::ssize(d_snr_labels))]
            };
            const bool received =
                d_received_share > 0 && random.uniform() < d_received_share;
            d_signals.make(d_signals.labels[label], noise, received, random,
                           frames + i * d_signals.frame_length);
            labels[i] = d_labels[label];
        });
    }

    //! As many as RadioML's training split.
    int64_t size() const override { return 1'916'928; }
    sample_moments moments() const override { return { 0, d_signals.deviation }; }

private:
    const profile& d_signals;
    std::vector<int> d_classes, d_labels;
    std::vector<double> d_snr_labels;
    double d_received_share;
    uint64_t d_seed;
    int d_threads;
};

/*!
 * The training split of a file. Each epoch shuffles short runs of rows, reads a window of
 * them at a time, and shuffles within the window. So memory is bounded, and reads are
 * long.
 */
class file_feed : public feed
{
public:
    file_feed(const train_options& options, const network& trained)
        : d_file(options.data),
          d_rows(d_file.select(
              { options.classes, options.snr_labels, "train", options.split_seed })),
          d_labels(label_map(
              radioml_profile(), radioml_profile().indices(options.classes), trained)),
          d_length(trained.graph.frame_length()),
          d_seed(options.seed)
    {
    }

    void fill(int64_t first, gr_complex* frames, std::span<int64_t> labels) override
    {
        for (int64_t i = 0; i < std::ssize(labels); ++i) {
            const int64_t epoch = (first + i) / size(), place = (first + i) % size();
            if (const int64_t start = place - place % window;
                d_start != epoch * size() + start)
                load(epoch, start);
            const int64_t slot = d_order[place % window];
            std::copy_n(&d_frames[slot * d_length], d_length, frames + i * d_length);
            labels[i] = d_labels[d_file.labels()[d_window[slot]]];
        }
    }

    int64_t size() const override { return std::ssize(d_rows); }
    sample_moments moments() const override { return d_file.moments(); }

private:
    static constexpr int64_t run = 16, window = 32768;

    void load(int64_t epoch, int64_t start)
    {
        std::vector<int64_t> runs((size() + run - 1) / run);
        std::iota(runs.begin(), runs.end(), 0);
        random_stream(d_seed, stream::split, epoch + 1).shuffle(runs);
        d_window.clear();
        int64_t place = 0;
        for (const int64_t chosen : runs)
            for (int64_t i = chosen * run; i < std::min(size(), (chosen + 1) * run);
                 ++i, ++place)
                if (place >= start && place < start + window)
                    d_window.push_back(d_rows[i]);
        std::ranges::sort(d_window);
        d_frames.resize(d_window.size() * d_length);
        d_file.read(d_window, d_frames.data());

        d_start = epoch * size() + start;
        d_order.resize(d_window.size());
        std::iota(d_order.begin(), d_order.end(), 0);
        random_stream(d_seed, stream::batch, d_start).shuffle(d_order);
    }

    radioml_file d_file;
    std::vector<int64_t> d_rows;
    std::vector<int> d_labels;
    int64_t d_length;
    uint64_t d_seed;

    int64_t d_start = -1; //!< the position of the window in memory
    std::vector<int64_t> d_window, d_order;
    std::vector<gr_complex> d_frames;
};

} // namespace

std::unique_ptr<feed>
make_feed(const train_options& options, const network& trained, int threads)
{
    if (options.data.empty())
        return std::make_unique<generated_feed>(options, trained, threads);
    return std::make_unique<file_feed>(options, trained);
}

} // namespace gr::amc
