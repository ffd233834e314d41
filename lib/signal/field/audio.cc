// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/field/audio.h"

#include "signal/dsp.h"
#include "signal/fourier.h"

#include <algorithm>

namespace gr::amc::field {
namespace {

using sound = std::vector<float>;

void normalise(sound& x)
{
    double energy = 1e-30;
    for (const float value : x)
        energy += value * value;
    const auto gain =
        static_cast<float>(std::sqrt(static_cast<double>(x.size()) / energy));
    for (float& value : x)
        value *= gain;
}

//! Noise between two frequencies, whose amplitude falls as frequency to the `slope`.
sound noise(
    int64_t count, double lowest, double highest, double slope, random_stream& random)
{
    const auto first = static_cast<int64_t>(lowest * static_cast<double>(count)) + 1;
    const auto end =
        std::max(first + 3, static_cast<int64_t>(highest * static_cast<double>(count)));
    wave bins(count);
    random.gaussian(std::span(bins).subspan(first, end - first), 1);
    for (int64_t k = first; k < end; ++k)
        bins[k] *= std::pow(static_cast<float>(k), static_cast<float>(-slope));
    sound out(count);
    std::ranges::transform(to_time(bins), out.begin(),
                           [](gr_complex z) { return z.real(); });
    normalise(out);
    return out;
}

void add_tone(sound& x, double frequency, double amplitude, random_stream& random)
{
    wave tone(x.size(), static_cast<float>(amplitude));
    rotate(tone, random.uniform(), frequency);
    for (size_t i = 0; i < x.size(); ++i)
        x[i] += tone[i].real();
}

//! Harmonics of a gliding pitch under a formant, in syllables.
sound speech(int64_t count, double highest, random_stream& random)
{
    const double pitch = highest * random.uniform(0.03, 0.08);
    const double formant = random.uniform(0.1, 0.35) * highest;
    const sound glide = noise(count, 0, highest / 300, 0, random);
    constexpr int period = 512;
    wave harmonics(period);
    for (int k = 2; k * pitch < highest; ++k)
        harmonics[k] = gr_complex(
            std::polar((0.3 + random.uniform()) /
                           std::hypot(1, (k * pitch - formant) / (0.1 * highest)),
                       random.uniform(0, 3)));
    const wave cycle = to_time(harmonics);
    sound out = noise(count, highest / 10, highest, 0, random);
    const auto breath = static_cast<float>(random.log_uniform(0.05, 1));
    double turns = 0;
    for (int64_t i = 0; i < count; ++i) {
        turns += pitch * (1 + 0.1 * glide[i]);
        out[i] =
            breath * out[i] + cycle[static_cast<int64_t>(turns * period) % period].real();
    }
    return out;
}

//! Two tones in turn, as packet radio and pagers send.
sound keyed_tones(int64_t count, double highest, random_stream& random)
{
    const auto hold = static_cast<int64_t>(random.uniform(1.5, 6) / highest);
    const double lower = random.uniform(0.5, 0.8);
    sound out(count);
    double phase = 0, frequency = 0;
    for (int64_t i = 0; i < count; ++i) {
        if (i % hold == 0)
            frequency = 0.8 * highest * (random.chance(0.5) ? 1 : lower);
        phase += 2 * std::numbers::pi * frequency;
        out[i] = std::sin(static_cast<float>(phase));
    }
    return out;
}

} // namespace

sound audio(int64_t count, double highest, bool may_be_steady, random_stream& random)
{
    sound out(count);
    const double kind = random.uniform();
    bool in_syllables = !may_be_steady || random.chance(0.3);
    if (kind < 0.32) {
        const double lowest =
            random.chance(0.5) ? 0 : random.uniform(0.01, 0.12) * highest;
        out = noise(count, lowest, highest,
                    random.chance(0.6) ? 0 : random.uniform(0.2, 1), random);
    } else if (kind < 0.56 || !may_be_steady) {
        out = speech(count, highest, random);
        in_syllables = in_syllables || random.chance(0.8);
    } else if (kind < 0.96) {
        add_tone(out, highest * random.uniform(0.6, 1), random.uniform(0.3, 1), random);
        for (int64_t more = kind < 0.74 ? 0
                                        : 1 + random.below(random.chance(0.7) ? 2 : 6);
             more > 0; --more)
            add_tone(out, highest * random.log_uniform(0.08, 1), random.uniform(0.3, 1),
                     random);
        in_syllables = false;
    } else {
        out = keyed_tones(count, highest, random);
        in_syllables = false;
    }
    if (in_syllables) {
        const sound loudness =
            noise(count, 0, highest * random.log_uniform(0.002, 0.02), 0, random);
        const auto steady =
            static_cast<float>(random.uniform(0.4, may_be_steady ? 1.5 : 0.8));
        for (int64_t i = 0; i < count; ++i)
            out[i] *= std::max(0.1F, steady + loudness[i]);
    }
    normalise(out);
    return out;
}

} // namespace gr::amc::field
