// SPDX-License-Identifier: GPL-3.0-or-later
#include "train/field_pool.h"

#include "base/parallel.h"
#include "signal/constellations.h"
#include "signal/dsp.h"
#include "signal/field/capture.h"
#include "signal/field/field.h"

#include <algorithm>
#include <map>

namespace gr::amc {
namespace {

constexpr int64_t pool_captures = 1024, pool_uses = 8192, most_from_capture = 6;

//! What is common on the air, or comes in many forms, is made more often.
int weight(const std::string& label)
{
    static const std::map<std::string, int> weights = {
        { "OOK", 14 },      { "2FSK", 10 }, { "BPSK", 8 },   { "FM", 14 },
        { "noise", 12 },    { "GMSK", 5 },  { "QPSK", 4 },   { "AM-DSB-WC", 6 },
        { "AM-SSB-WC", 3 }, { "8PSK", 3 },  { "16QAM", 3 },  { "64QAM", 3 },
        { "OFDM", 3 },      { "4FSK", 3 },  { "carrier", 5 }
    };
    return weights.contains(label) ? weights.at(label) : 2;
}

//! Mostly where the class can be told, as a link needs about 3 dB for each bit.
double usual_snr_db(const std::string& label, random_stream& random)
{
    const double bits =
        std::log2(std::max<double>(2, static_cast<double>(constellation(label).size())));
    const double kind = random.uniform();
    return kind < 0.12  ? random.uniform(0, 3 + 2 * bits)
           : kind < 0.8 ? random.uniform(2 + 2 * bits, 24 + bits)
                        : random.uniform(25, 60);
}

//! Some frames are as if a channel came after the tuner.
void disguise(std::span<gr_complex> x, random_stream& random)
{
    if (random.chance(0.5))
        std::reverse(x.begin() + 1, x.end()); // symbols stay in their places
    const bool mirrored = random.chance(0.5);
    if (mirrored)
        for (gr_complex& sample : x)
            sample = std::conj(sample);
    if (random.chance(0.12))
        rotate(x, random.uniform(), random.chance(0.5) ? 0 : 3e-4 * random.normal());
    if (random.chance(0.04))
        std::ranges::rotate(x, x.begin() + random.below(4));
    if (random.chance(0.15)) {
        std::vector<gr_complex> noise(x.size());
        random.gaussian(noise, 1 / from_db(random.uniform(2, 28)));
        std::ranges::transform(x, noise, x.begin(), std::plus());
    }
}

} // namespace

field_pool::field_pool(std::vector<std::string> classes,
                       std::vector<double> snr_labels,
                       uint64_t seed,
                       int threads)
    : d_classes(std::move(classes)),
      d_snr_labels(std::move(snr_labels)),
      d_seed(seed),
      d_threads(threads)
{
    for (int i = 0; i < std::ssize(d_classes); ++i)
        d_lots.insert(d_lots.end(), weight(d_classes[i]), i);
}

std::vector<field_pool::entry> field_pool::capture(uint64_t number) const
{
    random_stream random(d_seed, stream::capture, number);
    const int label = d_lots[number % d_lots.size()];
    const std::string& name = d_classes[label];
    const profile& signals = field_profile();
    const int64_t length = signals.frame_length;
    if (!d_snr_labels.empty()) {
        entry made{ label, std::vector<gr_complex>(length) };
        signals.make(
            name, { .snr_label = d_snr_labels[random.below(std::ssize(d_snr_labels))] },
            false, random, made.samples.data());
        return { made };
    }
    const double snr_db = usual_snr_db(name, random);
    const auto tuned =
        field::tuned_capture(name, random.uniform(1200, 2000), snr_db, random);
    std::vector<entry> out;
    for (auto at = tuned.samples.begin(); at != tuned.samples.end(); at += length)
        out.push_back({ label, { at, at + length } });
    for (int more = name == "noise" ? 3 : 0; more > 0; --more) // as when the tuner is off
        if (const auto raw = field::record(name, 400, snr_db, random).x;
            std::ssize(raw) >= length)
            out.push_back({ label, { raw.begin(), raw.begin() + length } });
    random.shuffle(out);
    out.resize(std::min<size_t>(out.size(), most_from_capture));
    return out;
}

int64_t field_pool::prepare(int64_t first, int64_t end)
{
    if (const int64_t number = first / pool_uses; number != d_number) {
        std::vector<std::vector<entry>> made(pool_captures);
        parallel_for(d_threads, pool_captures, [&](int64_t i, int) {
            made[i] = capture(number * pool_captures + i);
        });
        d_frames.clear();
        for (auto& frames : made)
            std::ranges::move(frames, std::back_inserter(d_frames));
        random_stream(d_seed, stream::split, number).shuffle(d_frames);
        d_number = number;
    }
    return std::min(end, (d_number + 1) * pool_uses) - first;
}

int field_pool::frame(int64_t position, gr_complex* out) const
{
    const entry& chosen = d_frames[position % pool_uses % d_frames.size()];
    std::ranges::copy(chosen.samples, out);
    random_stream random(d_seed, stream::batch, position);
    disguise({ out, chosen.samples.size() }, random);
    return chosen.label;
}

} // namespace gr::amc
