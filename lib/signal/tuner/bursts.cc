// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/tuner/bursts.h"

#include "signal/dsp.h"
#include "signal/tuner/envelope.h"

#include <algorithm>

namespace gr::amc::tuning {
namespace {

constexpr double block_samples = 2;

//! The runs of blocks that are loud, when smoothed over `length` of them.
std::vector<period> loud_runs(const envelope& power, int64_t length)
{
    const int64_t hop = length / 4;
    const auto levels = power.smoothed(length, hop);
    const double count = block_samples * static_cast<double>(length);
    const double quiet = quantile(levels, 0.05) / noise_bound(count, -1.645);
    // Not the very highest, which may be a click.
    const double loud = quantile(levels, 1 - 6 / static_cast<double>(levels.size()));
    const double between = std::max(std::sqrt(quiet * loud), loud / 300);
    const double start = std::max(between, quiet * (0.5 + noise_bound(count, 5.5)));
    const double stay = std::max(0.8 * between, quiet * (0.2 + noise_bound(count, 2)));
    std::vector<period> out;
    for (auto from = levels.begin(); from != levels.end();) {
        from =
            std::find_if(from, levels.end(), [&](double level) { return level > stay; });
        const auto to =
            std::find_if(from, levels.end(), [&](double level) { return level <= stay; });
        if (std::any_of(from, to, [&](double level) { return level > start; }))
            out.push_back({ (from - levels.begin()) * hop,
                            std::min((to - levels.begin()) * hop, power.size()) });
        from = to;
    }
    return out;
}

//! Smoothing makes a strong run up to `length` too long at each end.
period trimmed(const envelope& power, period run, int64_t length, double quiet)
{
    const double middle = (quiet + power.mean(run.first, run.end)) / 2;
    const int64_t most = std::min(length, run.length() / 2 - 1);
    const auto spare = [&](int64_t from, int64_t direction) {
        int64_t best = 0;
        double sum = 0, highest = 0;
        for (int64_t i = 0; i < most; ++i, from += direction) {
            sum += middle - power.mean(from, from + 1);
            if (sum > highest)
                highest = sum, best = i; // one block stays, for the rise
        }
        return best;
    };
    return { run.first + spare(run.first, 1), run.end - spare(run.end - 1, -1) };
}

} // namespace

activity find_activity(const view& seen, double bandwidth)
{
    // Weak bursts show only when smoothed for long, and that blurs the edges of strong
    // ones. The fades are included, for a burst at the very start or end of a recording.
    const auto count = std::min<size_t>(seen.first + seen.end, seen.x.size());
    const envelope power(std::span(seen.x).first(count), bandwidth * seen.step,
                         block_samples);
    activity best;
    double most = 0;
    for (int64_t length = 4; length <= 1024 && 4 * length <= power.size(); length *= 4) {
        auto runs = loud_runs(power, length);
        const auto energy = [&](const period& run) {
            return power.mean(run.first, run.end) * static_cast<double>(run.length());
        };
        double inside = 0, blocks = 0;
        for (const period& run : runs)
            inside += energy(run), blocks += static_cast<double>(run.length());
        const auto all = static_cast<double>(power.size());
        if (runs.empty() || blocks >= all)
            continue;
        const double quiet =
            std::max(0.0, energy({ 0, power.size() }) - inside) / (all - blocks);
        const double excess = inside - quiet * blocks;
        if (excess > (3 * runs.size() < best.runs.size() ? 0.97 : 1.15) * most) {
            most = excess;
            for (period& run : runs)
                run = trimmed(power, run, length, quiet);
            best = { {},
                     power.in_input(std::ranges::max(runs, {}, energy), seen.step),
                     static_cast<double>(3 * length * power.block()) * seen.step,
                     quiet,
                     excess < quiet * all / 4 };
            for (const period& run : runs)
                best.runs.push_back(power.in_input(run, seen.step));
        }
    }
    if (!best.runs.empty() || power.size() < 100)
        return best;
    // A silence at one end may be too short to show as the quietest level.
    const period all{ 0, power.size() };
    const period on = trimmed(power, all, all.end / 10, -power.mean(0, all.end) / 2);
    if (std::max(on.first, all.end - on.end) < 8 + all.end / 100)
        return best;
    return { { power.in_input(on, seen.step) }, power.in_input(on, seen.step) };
}

view levelled(view seen, const activity& heard)
{
    const auto place = [&](int64_t at) {
        return seen.x.begin() +
               std::min<int64_t>(std::llround(static_cast<double>(at) / seen.step),
                                 std::ssize(seen.x));
    };
    for (const period& run : heard.runs)
        set_level({ place(run.first), place(run.end) }, std::sqrt(heard.quiet_power));
    return seen;
}

std::vector<period> joined(const std::vector<period>& runs, double gap)
{
    std::vector<period> out;
    for (const period& run : runs) {
        if (!out.empty() && static_cast<double>(run.first - out.back().end) < gap)
            out.back().end = run.end;
        else
            out.push_back(run);
    }
    return out;
}

} // namespace gr::amc::tuning
