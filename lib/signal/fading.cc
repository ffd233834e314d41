// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/fading.h"

#include "base/error.h"
#include "base/simd.h"
#include "signal/dsp.h"

#include <volk/volk.h>

#include <numbers>

namespace gr::amc {
namespace {

constexpr double tau = 2 * std::numbers::pi;
constexpr int waves = path_gain::waves;

struct phasors {
    float re[waves], im[waves];
};

//! Writes the phasors' sum, turns them, and so on.
AMC_SIMD_CLONES void
sum_waves(phasors now, const phasors& turn, std::span<gr_complex> out)
{
    for (gr_complex& sum : out) {
        float re = 0, im = 0;
#pragma omp simd reduction(+ : re, im)
        for (int i = 0; i < waves; ++i) {
            const float a = now.re[i], b = now.im[i];
            re += a, im += b;
            now.re[i] = a * turn.re[i] - b * turn.im[i];
            now.im[i] = a * turn.im[i] + b * turn.re[i];
        }
        sum = { re, im };
    }
}

} // namespace

path_gain::path_gain(double steady_power,
                     double scattered_power,
                     double doppler,
                     random_stream random)
    : d_steady(std::polar(std::sqrt(steady_power), random.uniform(0, tau))),
      d_amplitude(static_cast<float>(std::sqrt(scattered_power / waves))),
      // At 64 points to the shortest period, straight lines are within -58 dB.
      d_step(static_cast<int64_t>(std::clamp(1 / (64 * doppler), 1.0, 1024.0)))
{
    // Arrivals are spread evenly, but off centre: opposite shifts would tie I to Q.
    const double offset = random.uniform(0.05, 0.45);
    for (int i = 0; i < waves; ++i) {
        d_frequency[i] = doppler * std::cos(std::numbers::pi * (i + offset) / waves);
        d_phase[i] = random.uniform();
        d_advance[i] =
            std::polar(1.0, tau * d_frequency[i] * static_cast<double>(d_step));
    }
}

void path_gain::evaluate(int64_t first, std::span<gr_complex> out) const
{
    const int64_t skip = (first % d_step + d_step) % d_step;
    phasors start{}, turn{};
    for (int i = 0; i < waves; ++i) {
        const double turns =
            d_phase[i] + d_frequency[i] * static_cast<double>(first - skip);
        const auto wave = std::polar(
            d_amplitude, static_cast<float>(tau * (turns - std::floor(turns))));
        start.re[i] = wave.real(), start.im[i] = wave.imag();
        turn.re[i] = d_advance[i].real(), turn.im[i] = d_advance[i].imag();
    }
    std::vector<gr_complex> points((skip + out.size()) / d_step + 2);
    sum_waves(start, turn, points);
    for (int64_t point = 0, n = 0; n < std::ssize(out); ++point) {
        const gr_complex base = d_steady + points[point];
        const gr_complex slope =
            (points[point + 1] - points[point]) / static_cast<float>(d_step);
        const int64_t origin = point * d_step - skip;
        for (const int64_t end = std::min(origin + d_step, std::ssize(out)); n < end; ++n)
            out[n] = base + slope * static_cast<float>(static_cast<int>(n - origin));
    }
}

multipath::multipath(const channel_options& options)
{
    const bool fades =
        choose("fading", options.fading, { "none", "rayleigh", "rician" }) != 0;
    require(fades || (options.delays.empty() && options.gains_db.empty()),
            "delays and gains_db describe fading paths: set fading to 'rayleigh' or "
            "'rician'");
    require(options.doppler >= 0 && options.doppler <= 0.5, "doppler is ",
            options.doppler,
            ": give 0 to 0.5 cycles a sample (hertz over the sample rate)");
    require(options.k_factor >= 0 && std::isfinite(options.k_factor), "k_factor is ",
            options.k_factor, ": give a ratio of 0 or more, not in dB");
    if (!fades)
        return;

    const auto delays = options.delays.empty() ? std::vector{ 0.0 } : options.delays;
    const auto gains_db =
        options.gains_db.empty() ? std::vector<double>(delays.size()) : options.gains_db;
    require(delays.size() == gains_db.size() && delays.size() <= most_paths, "there are ",
            delays.size(), " delays and ", gains_db.size(),
            " gains_db: give one of each for up to ", most_paths, " paths");
    double total = 0;
    for (const double gain_db : gains_db)
        total += from_db(gain_db);
    require(std::isnormal(total), "gains_db must be finite");

    for (size_t i = 0; i < delays.size(); ++i) {
        require(delays[i] >= 0 && delays[i] <= most_delay, "delays holds ", delays[i],
                ": give 0 to ", most_delay, " samples");
        const double power = from_db(gains_db[i]) / total, whole = std::ceil(delays[i]);
        const double k = i == 0 && options.fading == "rician" ? options.k_factor : 0;
        path added{ static_cast<int>(whole),
                    {},
                    { power * k / (k + 1), power / (k + 1), std::abs(options.doppler),
                      random_stream(options.seed, stream::fading, i) } };
        if (whole != delays[i]) {
            added.taps = interpolator(whole - delays[i]);
            added.reach += interpolator_lead;
            d_ahead = std::max(d_ahead, interpolator_length - 1 - added.reach);
        }
        d_behind = std::max(d_behind, added.reach);
        d_paths.push_back(std::move(added));
    }
}

void multipath::apply(const gr_complex* in, int64_t first, std::span<gr_complex> out)
{
    if (d_paths.empty()) {
        std::copy_n(in, out.size(), out.begin());
        return;
    }
    d_delayed.resize(out.size());
    d_gains.resize(out.size());
    std::ranges::fill(out, 0);
    for (const path& p : d_paths) {
        const gr_complex* delayed = in - p.reach;
        if (!p.taps.empty()) {
            correlate(reals(delayed), p.taps, { reals(d_delayed.data()), 2 * out.size() },
                      2);
            delayed = d_delayed.data();
        }
        p.gain.evaluate(first, d_gains);
        volk_32fc_x2_multiply_32fc_u(d_gains.data(), d_gains.data(), delayed, out.size());
        volk_32fc_x2_add_32fc_u(out.data(), out.data(), d_gains.data(), out.size());
    }
}

} // namespace gr::amc
