// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/field/field.h"

#include "signal/dsp.h"
#include "signal/field/capture.h"
#include "signal/radioml.h"
#include "signal/tuner/features.h"
#include "signal/tuner/search.h"

namespace gr::amc {
namespace {

constexpr frame_format format;
//! So little noise that it only keeps the silences from being exactly zero.
constexpr double clean_snr_db = 70;

double make(const std::string& label,
            const noise_level& level,
            bool /*received*/,
            random_stream& random,
            gr_complex* out)
{
    tuned_frames made;
    // A burst of static is for training. Nobody could tell it from a burst of OFDM.
    while (made.origins.empty() ||
           (label == "noise" && made.origins[0].finding != finding::noise))
        made =
            field::tuned_capture(label, random.uniform(600, 1000), clean_snr_db, random);
    const int64_t chosen = random.below(std::ssize(made.origins));
    const double snr_db = level.in_db();
    const std::span frame(out, format.length);
    random.gaussian(frame, 1 / from_db(snr_db));
    for (int64_t i = 0; i < format.length; ++i)
        frame[i] += made.samples[chosen * format.length + i];
    return snr_db;
}

} // namespace

tuned_frames field::tuned_capture(const std::string& label,
                                  double length,
                                  double snr_db,
                                  random_stream& random)
{
    const capture heard = record(label, length, snr_db, random);
    const auto all =
        tuning::tune_window(heard.x, tuning::sequel::nothing, {}, format).frames;
    tuned_frames out;
    for (size_t i = 0; i < all.origins.size(); ++i) {
        const frame_origin& origin = all.origins[i];
        const int64_t shared = std::min(heard.end, origin.first + origin.count) -
                               std::max(heard.first, origin.first);
        const finding least = label == "carrier" ? finding::carrier : finding::signal;
        if (label == "noise" ? origin.finding == finding::carrier
                             : origin.finding < least || 2 * shared < origin.count)
            continue;
        const auto frame =
            std::span(all.samples).subspan(i * format.length, format.length);
        if ((label == "FM" || label == "LoRa") && tuning::off_share(frame) > 0.17)
            continue; // a slice of its band, through which it only passes
        out.origins.push_back(origin);
        out.samples.insert(out.samples.end(), frame.begin(), frame.end());
    }
    return out;
}

const profile& field_profile()
{
    static const profile signals = [] {
        profile out{ .name = "field",
                     .labels = radioml_profile().labels,
                     .frame_length = format.length,
                     .samples_per_symbol = format.samples_per_symbol,
                     .deviation = std::sqrt(0.5),
                     .tuned = true,
                     .make = make };
        out.labels.insert(out.labels.end(),
                          { "2FSK", "4FSK", "OFDM", "LoRa", "carrier", "noise" });
        return out;
    }();
    return signals;
}

} // namespace gr::amc
