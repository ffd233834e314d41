// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/frame_set.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "io/split.h"
#include "signal/dsp.h"

#include <numeric>

namespace gr::amc {

frame_set::frame_set(std::shared_ptr<const data_set> data,
                     int64_t frame_length,
                     const selection& chosen)
    : d_data(std::move(data)),
      d_length(frame_length),
      d_narrowed(!chosen.classes.empty() || !chosen.snr_labels.empty() ||
                 chosen.split != "all"),
      d_counts(d_data->labels().size()),
      d_warnings(d_data->warnings())
{
    require(frame_length >= 1, "frame_length is ", frame_length, ": give 1 or more");
    d_stretches = select(*d_data, chosen, d_warnings);
    std::vector<bool> present(d_counts.size());
    for (const stretch& part : d_stretches) {
        const recording& entry = d_data->recordings()[part.recording];
        const int64_t row = entry.frame_length > 0 ? entry.frame_length : d_length;
        require(row >= d_length, entry.name, " has frames of ", row, " samples, and ",
                d_length, " are needed: give a model for that length");
        const int64_t frames =
            part.count / row * (row / d_length) + part.count % row / d_length;
        d_starts.push_back(d_starts.back() + frames);
        d_unused += part.count - frames * d_length;
        if (part.label >= 0) {
            d_counts[part.label] += frames;
            present[part.label] = true;
        }
    }
    std::vector<std::string> lost;
    for (size_t label = 0; label < present.size() && lost.size() < 20; ++label)
        if (present[label] && d_counts[label] == 0)
            lost.push_back(d_data->labels()[label]);
    if (!lost.empty())
        d_warnings.push_back(text(d_data->path(), ": nothing labelled ", listed(lost),
                                  " lasts a whole frame of ", d_length, " samples"));
}

void frame_set::require_frames() const
{
    if (size() > 0)
        return;
    require(!d_narrowed, d_data->path(),
            " has no frames with the chosen classes, SNR labels and split");
    reject(d_data->path(), " has ", d_unused, " samples, ",
           d_stretches.size() > 1 ? "in pieces of " : "", "less than one frame of ",
           d_length);
}

stretch frame_set::locate(int64_t frame) const
{
    require(frame >= 0 && frame < size(), "there is no frame ", frame, ": only ", size(),
            " rows are chosen");
    const auto index = std::ranges::upper_bound(d_starts, frame) - d_starts.begin() - 1;
    stretch out = d_stretches[index];
    const int64_t row = d_data->recordings()[out.recording].frame_length;
    const int64_t number = frame - d_starts[index];
    int64_t adjoining = d_starts[index + 1] - frame;
    if (row % d_length == 0) {
        out.first += number * d_length;
    } else {
        const int64_t in_row = row / d_length;
        out.first += number / in_row * row + number % in_row * d_length;
        adjoining = std::min(adjoining, in_row - number % in_row);
    }
    out.count = adjoining * d_length;
    return out;
}

void frame_set::read(std::span<const int64_t> frames, gr_complex* out) const
{
    constexpr int64_t most_samples = 1 << 22;
    for (size_t i = 0; i < frames.size();) {
        interrupt_point();
        // Frames that adjoin in the file are read in one call.
        const stretch start = locate(frames[i]);
        int64_t count = d_length, reach = start.count;
        for (++i; i < frames.size() && count < most_samples; ++i, count += d_length) {
            if (count < reach && frames[i] == frames[i - 1] + 1)
                continue;
            const stretch next = locate(frames[i]);
            if (next.recording != start.recording || next.first != start.first + count)
                break;
            reach = count + next.count;
        }
        d_data->read(start.recording, start.first, { out, static_cast<size_t>(count) });
        out += count;
    }
}

sample_moments frame_set::moments() const
{
    const int64_t at_once = std::max<int64_t>(1, (1 << 18) / d_length);
    double sum = 0, squares = 0;
    int64_t finite = 0;
    std::vector<gr_complex> samples(at_once * d_length);
    for (int64_t first = 0; first < size(); first += at_once) {
        std::vector<int64_t> frames(std::min(at_once, size() - first));
        std::iota(frames.begin(), frames.end(), first);
        read(frames, samples.data());
        for (size_t frame = 0; frame < frames.size(); ++frame) {
            const float* values = reals(&samples[frame * d_length]);
            double own_sum = 0, own_squares = 0;
#pragma omp simd reduction(+ : own_sum, own_squares)
            for (int64_t i = 0; i < 2 * d_length; ++i) {
                own_sum += values[i];
                own_squares += static_cast<double>(values[i]) * values[i];
            }
            if (std::isfinite(own_squares))
                sum += own_sum, squares += own_squares, ++finite;
        }
    }
    const auto count = static_cast<double>(finite * 2 * d_length);
    const double mean = sum / count, deviation = std::sqrt(squares / count - mean * mean);
    require(std::isfinite(deviation) && deviation > 0, d_data->path(),
            ": its samples are constant, or all its frames hold NaN or infinity");
    return { mean, deviation };
}

} // namespace gr::amc
