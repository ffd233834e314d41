// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/tuner/leak.h"

#include "signal/tuner/envelope.h"

namespace gr::amc::tuning {
namespace {

//! Whether a tone is part of the signal: of FM, or of AM, whose rest keeps to its axis.
bool is_carrier(sample_span x, const tone& found)
{
    wave rest(x.begin(), x.end());
    rotate(rest, -std::arg(found.amplitude) / (2 * std::numbers::pi), -found.frequency);
    for (gr_complex& sample : rest)
        sample -= static_cast<float>(std::abs(found.amplitude));
    const double own = mean_power(rest);
    if (own < 0.004 * std::norm(found.amplitude))
        return false;
    const double all = mean_power(x);
    const double apart =
        (kurtosis(rest) - 1) * own * own + 2 * own * std::norm(found.amplitude);
    if ((kurtosis(x) - 1) * all * all < apart / 2) // the two make a steady envelope
        return true;
    const wave squares = squared(rest);
    const auto axis =
        std::accumulate(squares.begin(), squares.end(), std::complex<double>(),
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
                std::copy_n(&seen.valid()[i * power.block()], power.block(),
                            &x[i * power.block()]);
                share +=
                    static_cast<double>(power.block()) / static_cast<double>(x.size());
            }
        is_broken =
            quantile(levels, 1 - 2 / static_cast<double>(levels.size())) > 2 * limit;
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

std::optional<tone>
find_leak(const spectrum& all, const view& seen, const candidate& signal)
{
    const band reach = signal.reach();
    const double zero = std::round(reach.centre()),
                 zero_in_view = (zero - seen.centre) * seen.step;
    const band at_zero = band::around(zero, 2 / all.length());
    const bool offset = reach.holds(zero) &&
                        all.density(at_zero) > 8 * all.density(reach) &&
                        all.power(at_zero) > 0.002 * all.power(reach);
    if (!offset && !all.has_line(reach))
        return {};
    const silence quiet(seen, signal.band.width());
    const double quiet_power = mean_power(quiet.x) / quiet.share;
    std::optional<tone> found;
    if (quiet.is_broken) {
        const tone heard = quiet.scaled(strongest_line(quiet.x).tone);
        const double own = std::norm(heard.amplitude);
        // The quietest of a signal that never stops is no silence.
        if (own > 0.5 * quiet_power) {
            const tone mean = fit_tone(seen.valid(), heard.frequency);
            const double rest = mean_power(seen.valid()) - std::norm(mean.amplitude);
            if (quiet_power - own < 0.12 * rest)
                found = heard;
        }
    }
    if (!found && offset) // but a mean that the gaps lack is the signal's own
        if (const tone mean = fit_tone(seen.valid(), zero_in_view);
            off_share(seen.valid()) < 0.15 ||
            std::abs(quiet.scaled(fit_tone(quiet.x, zero_in_view)).amplitude) >
                std::abs(mean.amplitude) / 4)
            found = mean;
    if (!found || is_carrier(seen.valid(), *found))
        return {};
    const double frequency = found->frequency / seen.step + seen.centre;
    if (std::abs(frequency - zero) * all.length() < 0.1)
        return tone{ 0, found->amplitude *
                            std::polar(1.0, std::numbers::pi * (frequency - zero) *
                                                    all.length() -
                                                2 * std::numbers::pi * found->frequency *
                                                    static_cast<double>(seen.first)) };
    return tone{ frequency, found->amplitude *
                                std::polar(1.0, -2 * std::numbers::pi * found->frequency *
                                                    static_cast<double>(seen.first)) };
}

} // namespace gr::amc::tuning
