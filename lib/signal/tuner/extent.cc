// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/tuner/extent.h"

#include "signal/dsp.h"
#include "signal/tuner/features.h"

#include <utility>

namespace gr::amc::tuning {

bool is_part_of(const spectrum& all, const band& part, const band& whole)
{
    const view both = all.zoom(whole, whole, 0), rest = all.zoom(whole, whole, 0, part);
    double power_a = 0, power_b = 0, mixed = 0;
    std::complex<double> axis;
    for (int64_t i = both.first; i < both.end; ++i) {
        const gr_complex b = rest.x[i], a = both.x[i] - b, beat = b * std::conj(a);
        const float p = std::norm(a), q = std::norm(b), sum = std::norm(both.x[i]);
        power_a += p, power_b += q, mixed += sum * sum - p * p - q * q;
        axis += beat * beat;
    }
    const double expected =
        power_a * power_b / static_cast<double>(both.end - both.first);
    const double chance = 3 / std::sqrt(whole.width() * all.length());
    return std::abs(mixed / (4 * expected) - 1) > 0.2 ||
           std::abs(axis) > std::max(0.2, chance) * expected;
}

bool belong_together(const spectrum& all, const band& a, const band& b)
{
    const double apart = -a.within(b).width(), wider = std::max(a.width(), b.width());
    if (apart < wider / 4 && a.hull(b).width() * all.length() < 500)
        return true; // too short to tell
    const double skirt = std::clamp(apart / 2, 0.0, wider), rate = wider + 2 * skirt;
    const auto cut = [&](const band& part) {
        return all.zoom(part, part.widened(skirt / part.width()), rate);
    };
    const view x = cut(a), y = cut(b);
    const auto run = static_cast<int64_t>(64 / (wider * x.step)) + 1;
    double joint = 0, apart_x = 0, apart_y = 0, expected = 0;
    for (int64_t first = x.first; first < x.end; first += run) {
        const int64_t end = std::min(first + run, x.end);
        double sum_x = 0, sum_y = 0;
        for (int64_t i = first; i < end; ++i) {
            const double p = std::norm(x.x[i]), q = std::norm(y.x[i]);
            sum_x += p, sum_y += q, joint += p * q;
        }
        const auto count = static_cast<double>(end - first);
        expected += sum_x * sum_y / count;
        apart_x += sum_x * sum_x / count, apart_y += sum_y * sum_y / count;
    }
    return expected > 0.3 * std::sqrt(apart_x * apart_y) &&
           (joint < 0.8 * expected || (joint > 1.4 * expected && apart < wider));
}

bool is_keyed(const spectrum& all, const band& part)
{
    const band near =
        part.hull(band::around(part.centre(), std::min(1.0, 100 / all.length())));
    return off_share(all.zoom(near, near, 0).valid()) > 0.15;
}

candidate grown(const spectrum& all, candidate one, const band& limits)
{
    const auto excess = [&](const band& part) {
        const double bound = 0.3 + noise_bound(part.width() * all.length(), 3);
        return part.width() > 0 && all.density(part) > bound * one.floor
                   ? all.power(part) - one.floor * part.width()
                   : 0;
    };
    constexpr int most_rounds = 16;
    const double carrier = one.is_thin(all) ? excess(one.band) : 0;
    bool keyed = is_keyed(all, one.band);
    band reach = one.band;
    for (int empty = 0, rounds = 0;;) {
        const double own = excess(one.band);

        // A carrier's sidebands may be faint and far off.
        const bool is_line = !keyed && carrier > 0.7 * own;
        const bool done = !is_line && empty >= (keyed ? 1 : 3);
        const band before = std::exchange(reach, reach.widened(0.5).within(limits));
        if (reach.width() < 1.2 * before.width() || done)
            return one;
        const double below = excess({ reach.low, one.band.low }),
                     above = excess({ one.band.high, reach.high });
        const bool even = std::min(below, above) > 0.2 * std::max(below, above);
        // Much on one side means that this is a side lobe.
        const double least = even ? (is_line ? 0.003
                                     : keyed ? 0.04
                                             : 0.025)
                             : is_line || before.width() > one.band.width() * 1.5
                                 ? INFINITY
                                 : 0.3;
        if (below + above <= least * own) {
            empty += reach.width() * all.length() > 100 ? 1 : 0;
            continue;
        }
        const band inner = one.band.widened((reach.width() / one.band.width() - 1) / 4);
        const bool skirts =
            even && below + above < own / 2 &&
            ((!is_line && reach.within(one.room).width() == reach.width() &&
              excess(inner) - own > 0.45 * (below + above)) ||
             is_keyed(all, reach));
        if (!skirts && !is_part_of(all, one.band, reach)) {
            if (is_line && below + above < own)
                continue;
            return one;
        }
        one.band = one.band.hull(all.middle(reach, one.floor, is_line ? 0.002 : 0.015));
        one.room = one.room.hull(reach.widened(0.2).within(limits));
        keyed = is_keyed(all, one.band);
        reach = one.band;
        empty = 0;
        if (++rounds == most_rounds)
            return one;
    }
}

candidate
with_steady_envelope(const spectrum& all, candidate one, const candidate& within)
{
    const auto unevenness = [&](const band& part) {
        return kurtosis(all.zoom(part, part, 0).valid());
    };
    const double farthest = one.is_thin(all) ? 1 : 20 * one.band.width();
    double tried = all.power(one.band);
    band reach = one.band;
    for (int round = 0;
         round < 30 && reach.width() < std::min(farthest, 0.9 * within.room.width());
         ++round) {
        reach = reach.widened(0.4).within(within.room);
        const double power = all.power(reach);
        if (within.floor * reach.width() > 0.07 * power && !one.is_thin(all))
            break;
        if (power < 1.03 * tried || within.floor * reach.width() > 0.07 * power)
            continue;
        tried = power;
        const double wider = unevenness(reach);
        if (wider < 1.15 &&
            (power > 1.4 * all.power(one.band) || wider < unevenness(one.reach()) - 0.08))
            one = { one.band.hull(all.middle(reach, within.floor, 0.005)),
                    one.room.hull(reach.widened(0.3).within(within.room)), within.floor };
    }
    return one;
}

candidate without_leakage(const spectrum& all, candidate one)
{
    const view seen = one.zoom(all, 0);
    const tone found = strongest_line(seen.valid()).tone;
    const double noise = one.floor * one.noise_width();
    if (mean_power(seen.valid()) - 2 * noise < 1.01 * std::norm(found.amplitude) &&
        std::norm(found.amplitude) > 3 * noise)
        one.band =
            band::around(seen.centre + found.frequency / seen.step, 2 / all.length());
    return one;
}

} // namespace gr::amc::tuning
