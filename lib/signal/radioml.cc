// SPDX-License-Identifier: GPL-3.0-or-later
//
// The constants here describe the data set as it was measured, which is not as its paper
// says. docs/signals.md lists them.
#include "signal/radioml.h"

#include "base/simd.h"
#include "signal/constellations.h"
#include "signal/dsp.h"
#include "signal/receiver.h"

#include <gnuradio/filter/firdes.h>
#include <volk/volk.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

namespace gr::amc {
namespace {

constexpr int sps = 8;
constexpr int length = 1024;
//! The data set scaled its frames by the variance of more samples than it kept.
constexpr int scaled_length = 2 * length;
//! Room for that, a random start and the low-pass filter.
constexpr int span = scaled_length + 128;
constexpr double tau = 2 * std::numbers::pi;

using taps = std::vector<float>;
using rail = std::array<float, span>;
struct baseband {
    rail i, q;
};

taps convolve(const taps& a, const taps& b)
{
    taps out(a.size() + b.size() - 1);
    for (size_t i = 0; i < a.size(); ++i)
        for (size_t j = 0; j < b.size(); ++j)
            out[i + j] += a[i] * b[j];
    return out;
}

const taps& band_limit()
{
    static const taps filter = low_pass(64, 0.5 / sps);
    return filter;
}

//! A root-raised cosine with a roll-off from 0.3 to 0.7, then the band limit.
const taps& random_pulse(random_stream& random)
{
    constexpr int choices = 64;
    static const auto pulses = [] {
        std::vector<taps> all;
        for (int i = 0; i < choices; ++i) {
            const double roll_off = 0.3 + 0.4 * (i + 0.5) / choices;
            all.push_back(convolve(
                filter::firdes::root_raised_cosine(1, sps, 1, roll_off, 16 * sps + 1),
                band_limit()));
        }
        return all;
    }();
    return pulses[random.below(choices)];
}

//! What transmitters use: a root-raised cosine or a raised cosine, with no band limit.
taps textbook_pulse(random_stream& random)
{
    constexpr int count = 16 * sps;
    const double roll_off = random.uniform(0.2, 1);
    taps pulse = filter::firdes::root_raised_cosine(1, sps, 1, roll_off, count + 1);
    if (random.uniform() < 0.5) {
        pulse = convolve(pulse, pulse);
        pulse.erase(pulse.begin(), pulse.begin() + count / 2);
    }
    pulse.resize(count);
    return pulse;
}

constexpr int most_pulse_symbols = 24;
using symbols = std::array<float, span / sps + most_pulse_symbols>;

//! Polyphase pulse shaping. The pulse lasts a whole number of symbols.
AMC_SIMD_CLONES void shape(const symbols& in, const taps& pulse, rail& out)
{
    constexpr int together = 8;
    const int overlap = static_cast<int>(pulse.size()) / sps;
    for (int first = 0; first < span / sps; first += together) {
        float sums[together][sps] = {};
        for (int k = 0; k < overlap; ++k) {
            const float* part = pulse.data() + ptrdiff_t{ k } * sps;
#pragma GCC unroll 8
            for (int s = 0; s < together; ++s) {
#pragma omp simd
                for (int phase = 0; phase < sps; ++phase)
                    sums[s][phase] += in[first + s + overlap - 1 - k] * part[phase];
            }
        }
        for (int s = 0; s < together; ++s)
            std::copy_n(sums[s], sps, out.begin() + ptrdiff_t{ first + s } * sps);
    }
}

void keyed(const std::vector<gr_complex>& points,
           const taps& pulse,
           random_stream& random,
           baseband& out)
{
    symbols i, q;
    for (size_t k = 0; k < i.size(); ++k) {
        const gr_complex point = points[random.below(std::ssize(points))];
        i[k] = point.real(), q[k] = point.imag();
    }
    shape(i, pulse, out.i);
    shape(q, pulse, out.q);
}

const std::vector<gr_complex>& bits()
{
    static const std::vector<gr_complex> points = { -1, 1 };
    return points;
}

//! In the data set, Q carries the same bits as I, 11.3 samples later.
void offset_qpsk(random_stream& random, baseband& out)
{
    static const taps between = interpolator(0.7);
    keyed(bits(), random_pulse(random), random, out);
    correlate(out.i.data(), between, std::span(out.q).first(span - 64));
    std::shift_left(out.i.begin(), out.i.end(), interpolator_lead + 12);
}

//! Low-pass Gaussian noise of unit deviation.
rail message(const taps& filter, random_stream& random)
{
    std::vector<gr_complex> white(span / 2 + filter.size());
    random.gaussian(white, 2);
    rail out;
    correlate(reals(white.data()), filter, out);
    float deviation = 0, mean = 0;
    volk_32f_stddev_and_mean_32f_x2_u(&deviation, &mean, out.data(), span);
    for (float& value : out)
        value /= deviation;
    return out;
}

//! Turns frequencies, in cycles a sample, into a signal of constant envelope.
void frequency_modulate(const rail& frequency, baseband& out)
{
    rail phase;
    double turns = span; // VOLK 3.2's sine is wrong below zero
    for (int n = 0; n < span; ++n) {
        turns += frequency[n];
        phase[n] = static_cast<float>(tau * (turns - static_cast<int>(turns)));
    }
    volk_32f_cos_32f_u(out.i.data(), phase.data(), span);
    volk_32f_sin_32f_u(out.q.data(), phase.data(), span);
}

void gmsk(random_stream& random, baseband& out)
{
    constexpr float index = 0.637F;
    static const taps pulse = [] {
        // Sampled evenly about its peak, which GNU Radio's designer does not do.
        taps gauss;
        for (int k = -2 * sps; k <= 2 * sps; ++k)
            gauss.push_back(static_cast<float>(std::exp2(
                -2 *
                std::pow(std::numbers::pi * 0.35 * k / sps / std::numbers::ln2, 2))));
        const float sum = std::accumulate(gauss.begin(), gauss.end(), 0.F);
        return convolve(gauss, taps(sps, index / 2 / sps / sum));
    }();
    keyed(bits(), pulse, random, out);
    frequency_modulate(out.i, out);
}

constexpr int carrier_period = 32;

void fm(random_stream& random, baseband& out)
{
    static const taps filter = low_pass(257, 0.015);
    rail frequency = message(filter, random);
    for (float& value : frequency)
        value = 1.F / carrier_period + 0.0026F * value;
    frequency_modulate(frequency, out);
}

//! All four have a carrier and differ in depth. DSB is a real cosine, and SSB sits at DC.
void am(const std::string& label, random_stream& random, baseband& out)
{
    static const taps filter = low_pass(257, 0.005);
    const bool dsb = label.starts_with("AM-DSB"), shallow = label.ends_with("WC");
    const float depth = dsb ? (shallow ? 0.06F : 0.09F) : (shallow ? 0.07F : 0.11F);
    std::array<float, carrier_period> carrier{};
    for (int n = 0; n < carrier_period; ++n)
        carrier[n] = dsb ? static_cast<float>(std::cos(tau * n / carrier_period)) : 1;
    out.i = message(filter, random);
    for (int n = 0; n < span; ++n)
        out.i[n] = (1 + depth * out.i[n]) * carrier[n % carrier_period];
    out.q.fill(0);
}

void modulate(const std::string& label,
              bool received,
              random_stream& random,
              baseband& out)
{
    if (const auto& points = constellation(label); !points.empty())
        return keyed(points, received ? textbook_pulse(random) : random_pulse(random),
                     random, out);
    if (label == "OQPSK")
        return offset_qpsk(random, out);
    baseband wide;
    if (label == "GMSK")
        gmsk(random, wide);
    else if (label == "FM")
        fm(random, wide);
    else
        am(label, random, wide);
    correlate(wide.i.data(), band_limit(), std::span(out.i).first(span - 64));
    correlate(wide.q.data(), band_limit(), std::span(out.q).first(span - 64));
}

double variance(std::span<const gr_complex> samples)
{
    gr_complex sum;
    volk_32fc_accumulator_s32fc_u(&sum, samples.data(), samples.size());
    return mean_power(samples) -
           std::norm(std::complex<double>(sum) / static_cast<double>(samples.size()));
}

double make(const std::string& label,
            const noise_level& level,
            bool received,
            random_stream& random,
            gr_complex* out)
{
    baseband signal;
    modulate(label, received, random, signal);
    std::array<gr_complex, scaled_length> x;
    const int64_t start = random.below(2 * int64_t{ sps });
    volk_32f_x2_interleave_32fc_u(x.data(), &signal.i[start], &signal.q[start], x.size());
    const double phase = random.uniform();
    rotate(x, phase, 3.3e-5 * random.normal());

    const double power = mean_power(std::span(x).first(length));
    double noise_power = 0;
    if (level.snr_db) {
        noise_power = power / from_db(*level.snr_db);
    } else if (level.snr_label) {
        const double reference =
            label.starts_with("AM-SSB") ? mean_power(x) : variance(x);
        noise_power = reference / from_db(level.in_db());
    }
    if (noise_power > 0) {
        std::array<gr_complex, scaled_length> noise;
        random.gaussian(noise, noise_power);
        volk_32fc_x2_add_32fc_u(x.data(), x.data(), noise.data(), x.size());
    }
    if (received)
        through_receiver(std::span(x).first(length + receiver_overlap), sps, random);
    const auto gain = static_cast<float>(1 / std::sqrt(variance(x)));
    volk_32f_s32f_multiply_32f_u(reals(out), reals(x.data()), gain, 2 * length);
    return level.snr_db.value_or(10 * std::log10(power / noise_power));
}

} // namespace

const profile& radioml_profile()
{
    static const profile radioml = {
        .name = "radioml",
        .labels = { "OOK",       "4ASK",    "8ASK",      "BPSK",      "QPSK",
                    "8PSK",      "16PSK",   "32PSK",     "16APSK",    "32APSK",
                    "64APSK",    "128APSK", "16QAM",     "32QAM",     "64QAM",
                    "128QAM",    "256QAM",  "AM-SSB-WC", "AM-SSB-SC", "AM-DSB-WC",
                    "AM-DSB-SC", "FM",      "GMSK",      "OQPSK" },
        .frame_length = length,
        .samples_per_symbol = sps,
        .deviation = 1.5,
        .make = make,
    };
    return radioml;
}

} // namespace gr::amc
