// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/tuner/bursts.h"

#include "signal/dsp.h"

#include <algorithm>
#include <numeric>

namespace gr::amc::tuning {
namespace {

//! The power in short blocks, which hold about so many independent samples each.
class envelope
{
public:
    //! \param bandwidth in cycles for each of these samples
    envelope(sample_span x, double bandwidth, double independent)
        : d_count(std::ssize(x)),
          d_block(std::max<int64_t>(1, std::llround(independent / bandwidth))),
          d_sums(x.size() / d_block + 1)
    {
        const float* values = reals(x.data());
        for (int64_t i = 0; i < size(); ++i, values += 2 * d_block)
            d_sums[i + 1] =
                d_sums[i] + std::inner_product(values, values + 2 * d_block, values, 0.F);
    }

    int64_t size() const { return std::ssize(d_sums) - 1; }
    int64_t block() const { return d_block; }
    double mean(int64_t first, int64_t end) const
    {
        first = std::max<int64_t>(first, 0), end = std::min(end, size());
        return (d_sums[end] - d_sums[first]) / static_cast<double>((end - first) * d_block);
    }
    //! The means over `length` blocks, around every `hop`th.
    std::vector<double> smoothed(int64_t length, int64_t hop) const
    {
        std::vector<double> out((size() + hop - 1) / hop);
        for (int64_t i = 0; i < std::ssize(out); ++i) {
            const int64_t first =
                std::clamp<int64_t>(i * hop + (hop - length) / 2, 0, size() - length);
            out[i] = mean(first, first + length);
        }
        return out;
    }
    period in_input(const period& blocks, double step) const
    {
        const auto at = [&](int64_t index) {
            const int64_t sample = index >= size() ? d_count : index * d_block;
            return std::llround(static_cast<double>(sample) * step);
        };
        return { at(blocks.first), at(blocks.end) };
    }

private:
    int64_t d_count, d_block;
    std::vector<double> d_sums;
};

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
        from = std::find_if(from, levels.end(), [&](double level) { return level > stay; });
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
        for (int64_t i = 0; i < most; ++i, from += direction)
            if ((sum += middle - power.mean(from, from + 1)) > highest)
                highest = sum, best = i; // one block stays, for the rise
        return best;
    };
    return { run.first + spare(run.first, 1), run.end - spare(run.end - 1, -1) };
}

//! Whether a tone is part of the signal: of FM, or of AM, whose rest keeps to its axis.
bool is_carrier(sample_span x, const tone& found)
{
    wave rest(x.begin(), x.end());
    rotate(rest, -std::arg(found.amplitude) / (2 * std::numbers::pi), -found.frequency);
    for (gr_complex& sample : rest)
        sample -= static_cast<float>(std::abs(found.amplitude));
    if (mean_power(rest) < 0.004 * std::norm(found.amplitude))
        return false;
    const double own = mean_power(rest), all = mean_power(x);
    const double apart = (kurtosis(rest) - 1) * own * own + 2 * own * std::norm(found.amplitude);
    if ((kurtosis(x) - 1) * all * all < apart / 2) // the two make a steady envelope
        return true;
    const wave squares = squared(rest);
    const auto axis = std::accumulate(squares.begin(), squares.end(), std::complex<double>(),
                                      std::plus<std::complex<double>>()) /
                      (own * static_cast<double>(x.size()));
    return std::abs(axis.real()) > std::max(0.15, 3 * std::abs(axis.imag()));
}

//! The quietest quarter of a view, with zeros for the rest.
struct silence {
    silence(const view& seen, double bandwidth) : x(seen.valid().size())
    {
        const envelope power(seen.valid(), bandwidth * seen.step, 4);
        if (power.size() < 8)
            return;
        const auto levels = power.smoothed(1, 1);
        const double limit = quantile(levels, 0.25);
        for (int64_t i = 0; i < power.size(); ++i)
            if (levels[i] <= limit) {
                std::copy_n(&seen.valid()[i * power.block()], power.block(), &x[i * power.block()]);
                share += static_cast<double>(power.block()) / static_cast<double>(x.size());
            }
        is_broken = quantile(levels, 1 - 2 / static_cast<double>(levels.size())) > 2 * limit;
    }

    tone scaled(tone found) const
    {
        found.amplitude /= share;
        return found;
    }

    wave x;
    double share = 1e-9;
    bool is_broken = false; //!< by something louder
};

} // namespace

activity find_activity(const view& seen, double bandwidth)
{
    // Weak bursts show only when smoothed for long, and that blurs the edges of strong ones.
    // The fades are included, for a burst at the very start or end of a recording.
    const auto count = std::min<size_t>(seen.first + seen.end, seen.x.size());
    const envelope power(std::span(seen.x).first(count), bandwidth * seen.step, block_samples);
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
        const double quiet = std::max(0.0, energy({ 0, power.size() }) - inside) / (all - blocks);
        const double excess = inside - quiet * blocks;
        if (excess > (3 * runs.size() < best.runs.size() ? 0.97 : 1.15) * most) {
            most = excess;
            for (period& run : runs)
                run = trimmed(power, run, length, quiet);
            best = { {}, power.in_input(std::ranges::max(runs, {}, energy), seen.step),
                     static_cast<double>(3 * length * power.block()) * seen.step, quiet,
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
               std::min<int64_t>(std::llround(static_cast<double>(at) / seen.step), std::ssize(seen.x));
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

std::optional<tone> find_leak(const spectrum& all, const view& seen, const candidate& signal)
{
    const band reach = signal.reach();
    const double zero = std::round(reach.centre()), zero_in_view = (zero - seen.centre) * seen.step;
    const band at_zero = band::around(zero, 2 / all.length());
    const bool offset = reach.holds(zero) && all.density(at_zero) > 8 * all.density(reach) &&
                        all.power(at_zero) > 0.002 * all.power(reach);
    if (!offset && !all.has_line(reach))
        return {};
    const silence quiet(seen, signal.band.width());
    const double quiet_power = mean_power(quiet.x) / quiet.share;
    std::optional<tone> found;
    if (quiet.is_broken) {
        const tone heard = quiet.scaled(strongest_line(quiet.x).tone);
        const double own = std::norm(heard.amplitude);
        // Picking the quietest of what never stops would understate the tone.
        if (own > 0.5 * quiet_power) {
            const tone mean = fit_tone(seen.valid(), heard.frequency);
            const double rest = mean_power(seen.valid()) - std::norm(mean.amplitude);
            found = quiet_power - own < 0.12 * rest ? heard : mean;
        }
    }
    if (!found && offset) // but a mean that the gaps lack is the signal's own
        if (const tone mean = fit_tone(seen.valid(), zero_in_view);
            off_share(seen.valid()) < 0.15 ||
            std::abs(quiet.scaled(fit_tone(quiet.x, zero_in_view)).amplitude) > std::abs(mean.amplitude) / 4)
            found = mean;
    if (!found || is_carrier(seen.valid(), *found))
        return {};
    const double frequency = found->frequency / seen.step + seen.centre;
    if (std::abs(frequency - zero) * all.length() < 0.1)
        return tone{ 0, found->amplitude *
                            std::polar(1.0, std::numbers::pi * (frequency - zero) * all.length() -
                                                2 * std::numbers::pi * found->frequency *
                                                    static_cast<double>(seen.first)) };
    return tone{ frequency,
                 found->amplitude * std::polar(1.0, -2 * std::numbers::pi * found->frequency *
                                                        static_cast<double>(seen.first)) };
}

} // namespace gr::amc::tuning
