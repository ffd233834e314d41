// SPDX-License-Identifier: GPL-3.0-or-later
// A band is cut into cells, and each run of high cells is searched in turn, until a run
// fills its range. So every signal is measured at a resolution that suits its width.
#include "signal/tuner/bands.h"

#include "signal/dsp.h"
#include "signal/tuner/features.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gr::amc::tuning {
namespace {

constexpr size_t most_candidates = 6, most_joined = 8;
constexpr int most_depth = 16;

struct lump {
    tuning::band band;
    double power; //!< above the floor
};

//! The densities across a range.
struct profile {
    profile(const spectrum& all, const band& searched, int most_cells)
        : range(searched),
          cells(all.cells(range,
                          static_cast<int>(std::clamp<double>(
                              range.width() * all.length() / 12, 16, most_cells)))),
          sorted(cells),
          width(range.width() / static_cast<double>(cells.size())),
          averaged(width * all.length())
    {
        std::ranges::sort(sorted);
    }

    double rank(double share) const
    {
        return sorted[static_cast<size_t>(share * static_cast<double>(sorted.size() - 1))];
    }
    double detectable(double floor) const { return floor * (0.5 + noise_bound(averaged, 5)); }

    //! The highest level that a third of the cells share, and that something stands on.
    std::optional<double> plateau() const
    {
        const double flat = 1.8 * noise_bound(averaged, 0.5) / noise_bound(averaged, -0.5);
        for (int percent = 60; percent >= 0; percent -= 5) {
            const double from = percent / 100.0, level = rank(from + 0.17);
            if (rank(from + 0.35) < flat * rank(from) && sorted.back() > 1.3 * detectable(level))
                return level;
        }
        return {};
    }

    //! From the strongest down.
    std::vector<lump> lumps(double floor) const
    {
        // 15 dB under the peak; but a carrier must not hide its own sidebands.
        const double low = std::min(sorted.back() / 32, rank(13.0 / 16) / 4);
        const double edge = std::max(low, floor * (0.25 + noise_bound(averaged, 1.5)));
        const double peak = std::max(2 * low, detectable(floor));
        std::vector<lump> out;
        for (auto from = cells.begin(); from != cells.end();) {
            from = std::find_if(from, cells.end(), [&](double cell) { return cell > edge; });
            const auto to =
                std::find_if(from, cells.end(), [&](double cell) { return cell <= edge; });
            const auto place = [&](auto at) {
                return range.low + static_cast<double>(at - cells.begin()) * width;
            };
            if (std::any_of(from, to, [&](double cell) { return cell > peak; }))
                out.push_back({ { place(from), place(to) },
                                (std::accumulate(from, to, 0.0) -
                                 floor * static_cast<double>(to - from)) *
                                    width });
            from = to;
        }
        std::ranges::stable_sort(out, std::greater(), &lump::power);
        return out;
    }

    band range;
    std::vector<double> cells, sorted;
    double width, averaged;
};

double gap(const band& a, const band& b)
{
    return std::max(a.low, b.low) - std::min(a.high, b.high);
}

/*!
 * Whether `part` and the rest of `whole` are one signal. The fourth moment of a sum of
 * independent signals follows from their own; a carrier and its sidebands miss that, or
 * keep to one axis.
 */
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
    const double expected = power_a * power_b / static_cast<double>(both.end - both.first);
    const double chance = 3 / std::sqrt(whole.width() * all.length());
    return std::abs(mixed / (4 * expected) - 1) > 0.2 || std::abs(axis) > std::max(0.2, chance) * expected;
}

/*!
 * Whether two bands are parts of one signal: they take turns, as FSK's tones do, or are
 * neighbours that swell together. Turns as long as a burst are those of two transmitters.
 */
bool belong_together(const spectrum& all, const band& a, const band& b)
{
    const double apart = gap(a, b), wider = std::max(a.width(), b.width());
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

//! Joins each lump to the strongest one that it belongs to.
std::vector<lump> grouped(const spectrum& all, std::vector<lump> lumps)
{
    std::vector<lump> out;
    lumps.resize(std::min(lumps.size(), 4 * most_joined));
    while (!lumps.empty() && out.size() < most_candidates) {
        lump group = lumps.front();
        lumps.erase(lumps.begin());
        size_t tried = 0;
        std::erase_if(lumps, [&, strongest = group](const lump& other) {
            const bool joins =
                gap(group.band, other.band) < 0 ||
                (out.size() < 2 && other.power > strongest.power / 20 && ++tried <= most_joined &&
                 belong_together(all, group.band, other.band));
            if (joins)
                group = { group.band.hull(other.band), group.power + other.power };
            return joins;
        });
        out.push_back(group);
    }
    std::ranges::stable_sort(out, std::greater(), &lump::power);
    return out;
}

//! Whether it shows pulses. What lies far from those is harmonics from clipping.
bool is_keyed(const spectrum& all, const band& part)
{
    const band near = part.hull(band::around(part.centre(), std::min(1.0, 100 / all.length())));
    return off_share(all.zoom(near, near, 0).valid()) > 0.15;
}

//! A carrier with the sidebands that AM or FM leave apart from it, if there are any.
std::optional<band> with_sidebands(const spectrum& all,
                                   const profile& seen,
                                   const std::vector<lump>& lumps,
                                   const band& carrier)
{
    band mirrored = carrier, comb = carrier;
    int teeth = 0;
    for (const lump& one : lumps) {
        const double image = 2 * carrier.centre() - one.band.centre();
        for (const lump& other : lumps)
            if (&other != &one && other.power < 3 * one.power && one.power < 3 * other.power &&
                std::abs(other.band.centre() - image) < seen.width + one.band.width() / 4)
                mirrored = mirrored.hull(one.band).hull(other.band);
        if (one.power > lumps[0].power / 100)
            comb = comb.hull(one.band), ++teeth;
    }
    if (is_keyed(all, lumps[0].band))
        return {};
    if (teeth >= 3 && is_part_of(all, lumps[0].band, comb))
        return comb;
    return mirrored.width() > carrier.width() ? std::optional(mirrored) : std::nullopt;
}

/*!
 * A peak is often only the middle of a signal: the carrier of OOK, or one lobe. This adds
 * the skirts and sidebands around it.
 */
candidate grown(const spectrum& all, candidate one, const band& limits)
{
    const auto excess = [&](const band& part) {
        const double bound = 0.3 + noise_bound(part.width() * all.length(), 3);
        return part.width() > 0 && all.density(part) > bound * one.floor
                   ? all.power(part) - one.floor * part.width()
                   : 0;
    };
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
        const double least = even ? (is_line ? 0.008 : keyed ? 0.04 : 0.025) : is_line || before.width() > one.band.width() * 1.5 ? INFINITY : 0.3;
        if (below + above <= least * own) {
            empty += reach.width() * all.length() > 100 ? 1 : 0;
            continue;
        }
        const band inner = one.band.widened((reach.width() / one.band.width() - 1) / 4);
        const bool skirts = even && below + above < own / 2 &&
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
        if (++rounds == most_depth)
            return one;
    }
}

//! A pure tone has skirts in any spectrum, which are no part of it.
candidate without_leakage(const spectrum& all, candidate one)
{
    const view seen = one.zoom(all, 0);
    const tone found = strongest_line(seen.valid()).tone;
    const double noise = one.floor * one.noise_width();
    if (mean_power(seen.valid()) - 2 * noise < 1.01 * std::norm(found.amplitude) &&
        std::norm(found.amplitude) > 3 * noise)
        one.band = band::around(seen.centre + found.frequency / seen.step, 2 / all.length());
    return one;
}

//! Whether the power is mostly near a frequency, with no gap there. A `line` does not count.
bool gathers_at(const spectrum& all, double axis, double line)
{
    const auto power = [&](double width) {
        return all.power(band::around(axis, std::max(width, line))) - all.power(band::around(axis, line));
    };
    double width = 1;
    while (width > 1e-7 && power(width) > power(1) / 2)
        width *= 0.8;
    return width < 0.3 && (power(width / 4) > 0.07 * power(1) || width < 4 * line);
}

class band_search
{
public:
    explicit band_search(const spectrum& all) : d_all(all) {}

    // NOLINTBEGIN(misc-no-recursion): most_depth bounds it
    void search(const candidate& within, int depth)
    {
        const profile seen(d_all, within.band, depth == 0 ? 512 : 128);
        const auto level = seen.plateau();
        if (!level || *level < 1.5 * within.floor) {
            const double floor = std::max(within.floor, level.value_or(0));
            return descend(within, seen, floor, depth);
        }
        // The plateau is a receiver's noise, or a signal with lines of its own.
        const auto tops = seen.lumps(*level);
        double above = 0;
        for (const lump& top : tops)
            above += top.power;
        const bool tops_first = above > d_all.power(within.band) / 4 &&
                                !is_part_of(d_all, grouped(d_all, tops)[0].band, within.band);
        for (const bool on_plateau : { tops_first, !tops_first })
            descend(within, seen, on_plateau ? *level : within.floor, depth);
    }

    std::vector<candidate> found;

private:
    

    void descend(const candidate& within, const profile& seen, double floor, int depth)
    {
        if (d_broad >= most_candidates || ++d_visits > 64)
            return;
        const auto lumps = seen.lumps(floor);
        const auto groups = grouped(d_all, lumps);
        for (const lump& group : groups) {
            candidate next{ group.band, within.room, floor };
            for (const lump& other : groups) {
                if (other.power < group.power / 20)
                    continue;
                if (other.band.high <= group.band.low)
                    next.room.low = std::max(next.room.low, other.band.high);
                else if (other.band.low >= group.band.high)
                    next.room.high = std::min(next.room.high, other.band.low);
            }
            const size_t start = found.size();
            const band closer =
                group.band.widened(seen.width / group.band.width()).within(next.room);
            if (closer.width() < 0.7 * seen.range.width() && depth < most_depth &&
                !next.is_bare(d_all))
                search({ closer, next.room, floor }, depth + 1);
            if (found.size() == start)
                add(next, start);
            if (&group == groups.data() && start < found.size() && lumps.size() >= 3 && found[start].is_thin(d_all))
                if (const auto whole = with_sidebands(d_all, seen, lumps, found[start].band))
                    add({ *whole, within.room, floor }, start);
        }
    }
    // NOLINTEND(misc-no-recursion)

    void add(const candidate& one, size_t place)
    {
        found.insert(found.begin() + static_cast<ptrdiff_t>(place), one);
        d_broad += one.is_thin(d_all) ? 0 : 1;
    }

    const spectrum& d_all;
    size_t d_broad = 0, d_visits = 0;
};

} // namespace

band whole_band(const spectrum& all)
{
    constexpr int count = 64;
    const auto cells = all.cells({}, count);
    const auto quietest = std::ranges::min_element(cells);
    if (cells.front() + cells.back() < 3 * *quietest)
        return {};
    const double cut = (static_cast<double>(quietest - cells.begin()) + 0.5) / count - 0.5;
    return cut < 0 ? band{ cut, cut + 1 } : band{ cut - 1, cut };
}

std::optional<band> real_half(std::span<const gr_complex> samples, const spectrum& all)
{
    // BPSK, OOK and AM without noise are real too, but about their own middle.
    if (std::ranges::all_of(samples, [](gr_complex z) { return z.imag() == 0; })) {
        wave rest(samples.begin(), samples.end());
        const auto mean = std::accumulate(rest.begin(), rest.end(), 0.0, [](double sum, gr_complex z) { return sum + z.real(); }) / all.length();
        for (gr_complex& sample : rest)
            sample -= static_cast<float>(mean);
        // Real noise has 3 and 0.25.
        const bool keyed = kurtosis(rest) < 2.4 || off_share(samples) > 0.45;
        return keyed && gathers_at(all, 0, 4 / all.length()) ? std::nullopt : std::optional(band{ 0, 0.5 });
    }
    const auto probe = samples.subspan(samples.size() / 2).first(std::min<size_t>(samples.size() / 2, 2048));
    const line doubled = strongest_line(squared(probe));
    const double zero = doubled.tone.frequency / 2;
    if (doubled.share * kurtosis(probe) < 0.98 || gathers_at(all, zero, 0) || gathers_at(all, zero + 0.5, 0))
        return {};
    return band{ zero, zero + 0.5 };
}

double noise_floor(const spectrum& all, const band& range)
{
    const profile seen(all, range, 128);
    // Under this, float32's rounding has a spectrum of its own.
    return std::max(seen.rank(0.1) / noise_bound(seen.averaged, -1.28), 1e-10 * all.power({}));
}

std::vector<candidate> find_bands(const spectrum& all, const candidate& within)
{
    band_search bands(all);
    bands.search(within, 0);
    std::vector<candidate> out;
    for (const candidate& one : bands.found) {
        const auto covers = [&](const candidate& earlier) {
            return earlier.band.holds(one.band.centre()) && earlier.band.width() > one.band.width();
        };
        if (out.size() < 2 * most_candidates && (one.is_bare(all) || std::ranges::none_of(out, covers)))
            out.push_back(out.size() < 3 ? grown(all, one, within.room) : one);
    }
    for (candidate& one : out)
        if (one.band.width() * all.length() < 300)
            one = without_leakage(all, one);
    return out;
}

} // namespace gr::amc::tuning
