// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/tuner/range.h"

#include "signal/tuner/features.h"

#include <numeric>

namespace gr::amc::tuning {
namespace {

//! Whether the power is mostly near a frequency, with no gap there. A `line` does not
//! count.
bool gathers_at(const spectrum& all, double axis, double line)
{
    const auto power = [&](double width) {
        return all.power(band::around(axis, std::max(width, line))) -
               all.power(band::around(axis, line));
    };
    double width = 1;
    while (width > 1e-7 && power(width) > power(1) / 2)
        width *= 0.8;
    return width < 0.3 && (power(width / 4) > 0.07 * power(1) || width < 4 * line);
}

} // namespace

band whole_band(const spectrum& all)
{
    constexpr int count = 64;
    const auto cells = all.cells({}, count);
    const auto quietest = std::ranges::min_element(cells);
    if (cells.front() + cells.back() < 3 * *quietest)
        return {};
    const double cut =
        (static_cast<double>(quietest - cells.begin()) + 0.5) / count - 0.5;
    return cut < 0 ? band{ cut, cut + 1 } : band{ cut - 1, cut };
}

std::optional<band> real_half(std::span<const gr_complex> samples, const spectrum& all)
{
    // BPSK, OOK and AM without noise are real too, but about their own middle.
    if (std::ranges::all_of(samples, [](gr_complex z) { return z.imag() == 0; })) {
        wave rest(samples.begin(), samples.end());
        const auto mean =
            std::accumulate(rest.begin(), rest.end(), 0.0,
                            [](double sum, gr_complex z) { return sum + z.real(); }) /
            all.length();
        for (gr_complex& sample : rest)
            sample -= static_cast<float>(mean);
        // Real noise has 3 and 0.25.
        const bool keyed = kurtosis(rest) < 2.4 || off_share(samples) > 0.45;
        return keyed && gathers_at(all, 0, 4 / all.length())
                   ? std::nullopt
                   : std::optional(band{ 0, 0.5 });
    }
    const auto probe = samples.subspan(samples.size() / 2)
                           .first(std::min<size_t>(samples.size() / 2, 2048));
    const line doubled = strongest_line(squared(probe));
    const double zero = doubled.tone.frequency / 2;
    if (doubled.share * kurtosis(probe) < 0.999 || gathers_at(all, zero, 0) ||
        gathers_at(all, zero + 0.5, 0))
        return {};
    return band{ zero, zero + 0.5 };
}

} // namespace gr::amc::tuning
