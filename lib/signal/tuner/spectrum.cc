// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/tuner/spectrum.h"

#include "signal/dsp.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace gr::amc::tuning {

spectrum::spectrum(std::span<const gr_complex> samples) : d_length(std::ssize(samples))
{
    wave padded(std::bit_ceil(std::max<size_t>(samples.size(), 16)));
    std::ranges::copy(samples, padded.begin());
    const int64_t fade = fade_length(d_length);
    for (int64_t i = 0; i < fade; ++i) {
        const float gain =
            ease((static_cast<double>(i) + 0.5) / static_cast<double>(fade));
        padded[i] *= gain;
        padded[d_length - 1 - i] *= gain;
    }
    d_bins = to_frequency(padded);

    d_sums.resize(d_bins.size() + 1);
    double sum = 0;
    for (size_t i = 0; i < d_bins.size();
         i += 4) { // in fours, so that few sums wait for `sum`
        const double a = std::norm(d_bins[i]), b = a + std::norm(d_bins[i + 1]),
                     c = b + std::norm(d_bins[i + 2]), d = c + std::norm(d_bins[i + 3]);
        d_sums[i + 1] = sum + a, d_sums[i + 2] = sum + b, d_sums[i + 3] = sum + c;
        d_sums[i + 4] = sum += d;
    }
}

double spectrum::below(double frequency) const
{
    const double place = frequency + 0.5 / bins(), turns = std::floor(place);
    const double at = (place - turns) * bins();
    const size_t index = std::min(static_cast<size_t>(at), d_bins.size() - 1);
    return turns * d_sums.back() +
           std::lerp(d_sums[index], d_sums[index + 1], at - static_cast<double>(index));
}

double spectrum::power(const band& part) const
{
    return std::max(0.0, below(part.high) - below(part.low)) / (bins() * length());
}

std::vector<double> spectrum::cells(const band& range, int count) const
{
    std::vector<double> out(count);
    const double width = range.width() / count;
    for (int i = 0; i < count; ++i)
        out[i] = density({ range.low + i * width, range.low + (i + 1) * width });
    return out;
}

band spectrum::middle(const band& range, double floor, double tail) const
{
    constexpr int count = 64;
    std::vector<double> sums = { 0 };
    for (const double cell : cells(range, count))
        sums.push_back(sums.back() + std::max(cell - floor, 1e-3 * cell) + 1e-300);
    const auto reach = [&](double share) {
        const double wanted = share * sums.back();
        const auto after = std::ranges::upper_bound(sums, wanted);
        const double beyond = (*after - wanted) / (*after - *std::prev(after));
        return range.low + range.width() *
                               (static_cast<double>(after - sums.begin()) - beyond) /
                               count;
    };
    return { reach(tail), reach(1 - tail) };
}

bool spectrum::has_line(const band& range) const
{
    const auto least = static_cast<float>(std::min(30.0, range.width() * length() / 20) *
                                          density(range) * length());
    for (auto k = std::llround(range.low * bins()),
              last = std::llround(range.high * bins());
         k <= last; ++k)
        if (std::norm(bin(k)) > least)
            return true;
    return false;
}

view spectrum::zoom(const band& pass,
                    const band& stop,
                    double rate,
                    const band& hole) const
{
    const auto size = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(
        std::max(16.0, std::ceil(std::max(rate, stop.width() * 0.999) * bins())))));
    const int64_t centre = std::llround(stop.centre() * bins());
    const int64_t half = std::min(size, std::ssize(d_bins)) / 2;
    const double rise = std::max((pass.low - stop.low) * bins(), 1e-9),
                 fall = std::max((stop.high - pass.high) * bins(), 1e-9);
    const double low = stop.low * bins(), high = stop.high * bins();
    const auto scale = static_cast<float>(1 / bins());
    wave kept(size);
    const int64_t last = std::min<int64_t>(std::llround(high), centre + half - 1);
    for (int64_t k = std::max<int64_t>(std::llround(low), centre - half); k <= last;
         ++k) {
        const auto at = static_cast<double>(k);
        const bool flat = at - low >= rise && high - at >= fall;
        kept[(k - centre) & (size - 1)] =
            bin(k) *
            (flat ? scale : scale * ease((at - low) / rise) * ease((high - at) / fall));
    }
    if (hole.width() > 0)
        for (int64_t k = std::llround(hole.low * bins());
             k <= std::llround(hole.high * bins()); ++k)
            kept[(k - centre) & (size - 1)] = 0;
    view out{ to_time(kept), static_cast<double>(centre) / bins(),
              bins() / static_cast<double>(size) };
    const auto fade = static_cast<double>(fade_length(d_length));
    out.first = static_cast<int64_t>(fade / out.step);
    out.end = std::clamp<int64_t>(std::llround((length() - fade) / out.step),
                                  out.first + 1, size);
    return out;
}

} // namespace gr::amc::tuning
