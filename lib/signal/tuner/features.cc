// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/tuner/features.h"

#include "base/simd.h"
#include "signal/dsp.h"

#include <volk/volk.h>

#include <algorithm>
#include <bit>

namespace gr::amc::tuning {
namespace {

constexpr double tau = 2 * std::numbers::pi;
//! Longer runs tell no more, and drift smears their lines.
constexpr size_t most_tested = 1 << 15;

std::vector<float> energies(sample_span x)
{
    std::vector<float> out(x.size());
    volk_32fc_magnitude_squared_32f(out.data(), x.data(), x.size());
    return out;
}

std::vector<float> periodogram(sample_span x, size_t least_size)
{
    wave padded(std::bit_ceil(std::max<size_t>(least_size, 16)));
    std::ranges::copy(x, padded.begin());
    return energies(to_frequency(padded));
}

//! The frequency of a peak, from a parabola through three magnitudes.
double peak_frequency(const std::vector<float>& power, int64_t at)
{
    const auto size = [&](int64_t k) { return std::sqrt(power[k & (power.size() - 1)]); };
    const double bend = 2 * size(at) - size(at - 1) - size(at + 1);
    const double aside = bend > 0 ? (size(at + 1) - size(at - 1)) / (2 * bend) : 0;
    return std::remainder(
        (static_cast<double>(at) + aside) / static_cast<double>(power.size()), 1);
}

//! The value in a range that stands highest over those on both its sides, and how high.
std::pair<int64_t, double> most_prominent(const std::vector<float>& values,
                                          int64_t first,
                                          int64_t end,
                                          int64_t guard,
                                          int64_t reach)
{
    std::vector<double> sums(std::min(end + guard + reach, std::ssize(values)) + 1);
    for (size_t i = 1; i < sums.size(); ++i)
        sums[i] = sums[i - 1] + values[i - 1];
    std::pair<int64_t, double> best{ first, 0 };
    for (int64_t k = std::max(first, guard + 2);
         k < end && k + guard + reach + 1 < std::ssize(sums); ++k) {
        const int64_t before = std::min(reach, k - guard - 1);
        const double around = std::max(
            (sums[k - guard] - sums[k - guard - before]) / static_cast<double>(before),
            (sums[k + guard + reach + 1] - sums[k + guard + 1]) /
                static_cast<double>(reach));
        if (around > 0 && values[k] > best.second * around)
            best = { k, values[k] / around };
    }
    return best;
}

//! OFDM is as Gaussian as noise, but repeats the end of each symbol before it.
bool has_cyclic_prefix(sample_span x, double independent, double sigmas)
{
    const double spacing = static_cast<double>(x.size()) / independent;
    auto power = periodogram(x, x.size() * 5 / 4);
    // A steady pilot would echo at every lag.
    const auto most =
        static_cast<float>(4 * spacing * mean_power(x) * static_cast<double>(x.size()));
    for (float& value : power)
        value = std::min(value, most);
    auto echoes = energies(to_time(wave(power.begin(), power.end())));
    const auto guard = static_cast<int64_t>(std::lround(2 * spacing));
    // A filter's ripple gives echoes too, but none that come and go.
    for (int tries = 0; tries < 8; ++tries) {
        const auto [lag, height] =
            most_prominent(echoes, 6 * guard, std::ssize(x) / 4, guard, 16 * guard);
        if (height < 3 + sigmas)
            return false;
        if (echoes[lag] * independent > (5 + 3 * sigmas) * echoes[0]) {
            wave products(x.size() - lag);
            volk_32fc_x2_multiply_conjugate_32fc(products.data(), &x[lag], x.data(),
                                                 products.size());
            const auto beats = periodogram(products, 2 * products.size());
            const auto slowest = std::ssize(beats) * 2 / (3 * lag),
                       fastest = std::ssize(beats) / lag;
            const float beat = *std::max_element(&beats[slowest], &beats[fastest + 1]);
            if (beat > 0.08 * beats[0] &&
                beat * independent >
                    2.5 * sigmas *
                        std::pow(mean_power(x) * static_cast<double>(x.size()), 2))
                return true;
        }
        std::fill_n(&echoes[lag - guard], 2 * guard + 1, echoes[lag - guard - 1]);
    }
    return false;
}

} // namespace

tone fit_tone(sample_span x, double frequency)
{
    // Sums over short runs keep all that a small error of frequency does.
    constexpr int runs = 32;
    wave still(x.begin(), x.end());
    rotate(still, 0, -frequency);
    std::array<std::complex<double>, runs> sums;
    std::array<double, runs> times{};
    const auto count = static_cast<double>(x.size());
    for (size_t i = 0; i < runs; ++i) {
        const size_t first = i * x.size() / runs, end = (i + 1) * x.size() / runs;
        gr_complex sum;
        volk_32fc_accumulator_s32fc(&sum, still.data() + first, end - first);
        sums[i] = sum;
        times[i] = tau * (static_cast<double>(first + end) - 1) / 2;
    }
    double error = 0;
    std::complex<double> total;
    for (int round = 0; round < 3; ++round) { // Newton's method, on |total|^2
        std::complex<double> first, second;
        total = 0;
        for (size_t i = 0; i < runs; ++i) {
            const auto z = sums[i] * std::polar(1.0, -error * times[i]);
            total += z, first += z * times[i], second += z * (times[i] * times[i]);
        }
        const double bend = (second * std::conj(total)).real() - std::norm(first);
        if (round < 2 && bend > 0)
            error += std::clamp((first * std::conj(total)).imag() / bend, -0.3 / count,
                                0.3 / count);
    }
    return { frequency + error, total / count };
}

line strongest_line(sample_span x)
{
    auto power = periodogram(x, 2 * x.size());
    const auto highest = [&] {
        uint32_t at = 0;
        volk_32f_index_max_32u(&at, power.data(), power.size());
        return at;
    };
    const int64_t at = highest();
    const float peak = power[at];
    line out{ fit_tone(x, peak_frequency(power, at)) };
    out.share = std::norm(out.tone.amplitude) / std::max(mean_power(x), 1e-300);
    const int64_t skirt = 4 * std::ssize(power) / std::ssize(x);
    for (int64_t k = at - skirt; k <= at + skirt; ++k)
        power[k & (power.size() - 1)] = 0;
    out.lone = peak > 2 * power[highest()];
    return out;
}

wave squared(sample_span x)
{
    wave out(x.size());
    volk_32fc_x2_multiply_32fc(out.data(), x.data(), x.data(), x.size());
    return out;
}

AMC_SIMD_CLONES double kurtosis(sample_span x)
{
    const float* values = reals(x.data());
    double second = 0, fourth = 0;
#pragma omp simd reduction(+ : second, fourth)
    for (size_t i = 0; i < x.size(); ++i) {
        const double power =
            values[2 * i] * values[2 * i] + values[2 * i + 1] * values[2 * i + 1];
        second += power, fourth += power * power;
    }
    return second > 0 ? fourth * static_cast<double>(x.size()) / (second * second) : 2;
}

double off_share(sample_span x)
{
    const auto off = static_cast<float>(mean_power(x) / 10);
    const auto count =
        std::ranges::count_if(energies(x), [off](float p) { return p < off; });
    return static_cast<double>(count) / static_cast<double>(x.size());
}

std::optional<tone> symbol_clock(sample_span x, const band& rates)
{
    const auto envelope = energies(x);
    const auto mean = static_cast<float>(mean_power(x));
    wave ripple(x.size());
    std::ranges::transform(envelope, ripple.begin(),
                           [mean](float p) { return p - mean; });
    const auto power = periodogram(ripple, x.size() * 3 / 2);
    const auto bins = static_cast<double>(power.size());
    const auto guard = static_cast<int64_t>(2 * bins / static_cast<double>(x.size()));
    const auto first = static_cast<int64_t>(rates.low * bins);
    const auto [at, height] =
        most_prominent(power, first, static_cast<int64_t>(rates.high * bins) + 2, guard,
                       std::clamp<int64_t>(first / 2, 4 * guard, 24 * guard));
    if (height < 12)
        return {};
    const tone found = fit_tone(ripple, peak_frequency(power, at));
    // Without noise, even rounding leaves lines.
    return std::abs(found.amplitude) > 0.01 * mean && found.frequency > 0
               ? std::optional(found)
               : std::nullopt;
}

bool has_structure(sample_span x, double independent, double sigmas)
{
    // For noise, the logarithm of this is near zero, with a deviation of 2 / sqrt(count).
    const double unevenness = std::log(std::max(kurtosis(x) - 1, 1e-9));
    const double bound = 2 * sigmas / std::sqrt(independent);
    if (unevenness < -std::max(bound, 0.08) || unevenness > std::max(2 * bound, 0.7))
        return true;
    if (x.size() > most_tested) {
        independent *= static_cast<double>(most_tested) / static_cast<double>(x.size());
        x = x.subspan((x.size() - most_tested) / 2, most_tested);
    }
    const double rate = independent / static_cast<double>(x.size());
    if (unevenness < -std::max(bound / 2, 0.08) && rate < 0.45 &&
        symbol_clock(x, { 0.6 * rate, std::min(1.4 * rate, 0.49) }))
        return true;
    // Amplitude keying can be as uneven as noise, but has gaps, or keeps to one axis.
    return off_share(x) > 0.095 + std::max(0.06, 0.3 * sigmas / std::sqrt(independent)) ||
           strongest_line(squared(x)).share >
               std::max(0.03, (sigmas * sigmas + std::log(independent)) / independent) ||
           has_cyclic_prefix(x, independent, sigmas);
}

} // namespace gr::amc::tuning
