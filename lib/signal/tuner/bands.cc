// SPDX-License-Identifier: GPL-3.0-or-later
// A band is cut into cells, and each run of high cells is searched in turn, until a run
// fills its range. So every signal is measured at a resolution that suits its width.
#include "signal/tuner/bands.h"

#include "signal/tuner/extent.h"

#include <algorithm>
#include <numeric>
#include <optional>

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
        return sorted[static_cast<size_t>(share *
                                          static_cast<double>(sorted.size() - 1))];
    }
    double detectable(double floor) const
    {
        return floor * (0.35 + noise_bound(averaged, 5));
    }

    //! The highest level that a third of the cells share, and that something stands on.
    std::optional<double> plateau() const
    {
        const double flat =
            1.8 * noise_bound(averaged, 0.5) / noise_bound(averaged, -0.5);
        for (int percent = 60; percent >= 0; percent -= 5) {
            const double from = percent / 100.0, level = rank(from + 0.17);
            if (rank(from + 0.35) < flat * rank(from) &&
                sorted.back() > 1.3 * detectable(level))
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
            from =
                std::find_if(from, cells.end(), [&](double cell) { return cell > edge; });
            // Noise alone takes a few cells of a weak signal under the edge.
            const int gap = edge > low && averaged < 200 ? 3 : 1;
            const auto is_low = [&](double cell, double) { return cell <= edge; };
            auto to = std::search_n(from, cells.end(), gap, 0.0, is_low);
            while (to != from && *std::prev(to) <= edge)
                --to;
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
                group.band.within(other.band).width() > 0 ||
                (out.size() < 2 && other.power > strongest.power / 20 &&
                 ++tried <= most_joined && belong_together(all, group.band, other.band));
            if (joins)
                group = { group.band.hull(other.band), group.power + other.power };
            return joins;
        });
        out.push_back(group);
    }
    std::ranges::stable_sort(out, std::greater(), &lump::power);
    return out;
}

//! A carrier with the sidebands that AM or FM leave apart from it, if there are any.
std::optional<band> with_sidebands(const spectrum& all,
                                   const profile& seen,
                                   const std::vector<lump>& lumps,
                                   const band& carrier)
{
    if (is_keyed(all, lumps[0].band))
        return {};
    band mirrored = carrier, comb = carrier;
    int teeth = 0;
    for (const lump& one : lumps) {
        const double image = 2 * carrier.centre() - one.band.centre();
        for (const lump& other : lumps)
            if (&other != &one && other.power < 3 * one.power &&
                one.power < 3 * other.power &&
                std::abs(other.band.centre() - image) < seen.width + one.band.width() / 4)
                mirrored = mirrored.hull(one.band).hull(other.band);
        if (one.power > lumps[0].power / 100)
            comb = comb.hull(one.band), ++teeth;
    }
    if (teeth >= 3 && is_part_of(all, lumps[0].band, comb))
        return comb;
    return mirrored.width() > carrier.width() ? std::optional(mirrored) : std::nullopt;
}

class band_search
{
public:
    explicit band_search(const spectrum& all) : d_all(all) {}

    // NOLINTBEGIN(misc-no-recursion): most_depth bounds it
    void search(const candidate& within, int depth, int cells)
    {
        const profile seen(d_all, within.band, cells);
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
        const bool tops_first =
            above > d_all.power(within.band) / 4 &&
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
            const bool weak = d_all.density(group.band) < 4 * floor;
            const double cells = weak ? closer.width() * d_all.length() / 100 : 128;
            if (closer.width() < 0.7 * seen.range.width() && depth < most_depth &&
                !next.is_bare(d_all))
                search({ closer, next.room, floor }, depth + 1,
                       static_cast<int>(std::clamp(cells, 16.0, 128.0)));
            if (found.size() == start)
                add(next, start);
            if (&group == groups.data() && start < found.size() && lumps.size() >= 3 &&
                found[start].is_thin(d_all))
                if (const auto whole =
                        with_sidebands(d_all, seen, lumps, found[start].band))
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

double noise_floor(const spectrum& all, const band& range)
{
    const profile seen(all, range, 128);
    // Under this, float32's rounding has a spectrum of its own.
    return std::max(seen.rank(0.1) / noise_bound(seen.averaged, -1.28),
                    1e-10 * all.power({}));
}

std::vector<candidate> find_bands(const spectrum& all, const candidate& within)
{
    band_search bands(all);
    // Wider cells are steadier, and so show a weaker signal.
    for (const int cells : { 512, 96, 24 })
        if (std::ranges::all_of(bands.found,
                                [&](const candidate& one) { return one.is_bare(all); }))
            bands.search(within, 0, cells);
    std::vector<candidate> out;
    for (const candidate& one : bands.found) {
        const auto covers = [&](const candidate& earlier) {
            return earlier.band.holds(one.band.centre()) &&
                   earlier.band.width() > one.band.width();
        };
        if (out.size() < 2 * most_candidates &&
            (one.is_bare(all) || std::ranges::none_of(out, covers)))
            out.push_back(out.size() < 3 ? grown(all, one, within.room) : one);
    }
    if (!out.empty())
        out[0] = with_steady_envelope(all, out[0], within);
    for (candidate& one : out)
        if (one.band.width() * all.length() < 300)
            one = without_leakage(all, one);
    return out;
}

} // namespace gr::amc::tuning
