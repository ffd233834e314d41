// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/tuner/framing.h"

#include "base/simd.h"
#include "signal/interpolators.h"

#include <gnuradio/filter/firdes.h>
#include <volk/volk.h>

namespace gr::amc::tuning {
namespace {

constexpr double tau = 2 * std::numbers::pi;

//! Reads `x` at even steps. It is periodic, as it comes from a transform.
AMC_SIMD_CLONES void
resample(const wave& x, double from, double step, std::span<gr_complex> out)
{
    constexpr int phases = 512;
    static const interpolators table(phases, 0.5);
    const int64_t size = std::ssize(x);
    std::array<gr_complex, interpolator_length> wrapped;
    for (size_t i = 0; i < out.size(); ++i) {
        const auto at = static_cast<int64_t>(
            (from + static_cast<double>(size) + static_cast<double>(i) * step) * phases);
        const int64_t first = (at / phases - interpolator_lead) & (size - 1);
        const gr_complex* near = &x[first];
        if (first + interpolator_length > size) {
            for (int k = 0; k < interpolator_length; ++k)
                wrapped[k] = x[(first + k) & (size - 1)];
            near = wrapped.data();
        }
        out[i] = table.read(near, at % phases);
    }
}

//! The symbols, through a filter that nearly matches any usual pulse.
wave symbols_of(sample_span x, int spacing)
{
    const int reach = 4 * spacing;
    const auto taps =
        filter::firdes::root_raised_cosine(1, spacing, 1, 0.35, 2 * reach + 1);
    wave padded(x.size() + taps.size()), filtered(x.size()), out(x.size() / spacing);
    std::ranges::copy(x, padded.begin() + reach);
    correlate(reals(padded.data()), taps, { reals(filtered.data()), 2 * x.size() }, 2);
    for (size_t i = 0; i < out.size(); ++i)
        out[i] = filtered[i * spacing];
    return out;
}

//! The carrier whose `order`th power is this line, in samples `spacing` times as dense.
tone root(const line& found, int order, int spacing)
{
    return { found.tone.frequency / (order * spacing),
             std::polar(1.0, std::arg(found.tone.amplitude) / order) };
}

//! A constellation with M-fold symmetry shows its carrier in its Mth power.
std::optional<tone> find_carrier(sample_span x, double samples_per_symbol, bool timed)
{
    const double symbols = static_cast<double>(x.size()) / samples_per_symbol;
    const auto is_near = [&](const tone& found) {
        // Only noise can leave the spectrum's centre far off, and gaps show that there is
        // none.
        const double aside = std::abs(found.frequency) * samples_per_symbol;
        return aside < 0.2 || (aside < 0.8 && off_share(x) < 0.2);
    };
    if (const line plain = strongest_line(x); plain.lone && plain.share > 0.25)
        return plain.share > 0.4 || is_near(plain.tone) ? std::optional(root(plain, 1, 1))
                                                        : std::nullopt;
    if (const line doubled = strongest_line(squared(x));
        doubled.lone && doubled.share > std::min(0.5, 12 / symbols) &&
        is_near(root(doubled, 2, 1)))
        return root(doubled, 2, 1);
    const auto spacing = static_cast<int>(samples_per_symbol);
    if (!timed || spacing != samples_per_symbol || symbols < 16)
        return {};
    wave power = squared(squared(symbols_of(x, spacing))), turn = power;
    for (gr_complex& z : turn)
        z /= std::sqrt(std::norm(z)) + 1e-30F;
    for (int order = 4; order <= 16; order += 4) {
        if (const line found = strongest_line(power); found.share * symbols > 12)
            return root(found, order, spacing);
        volk_32fc_x2_multiply_32fc(power.data(), power.data(), turn.data(), power.size());
    }
    return {};
}

} // namespace

void cut_frames(const view& seen,
                int64_t start,
                const recipe& how,
                const frame_format& format,
                tuned_frames& out)
{
    const double symbol = 1 / how.rate, step = symbol / format.samples_per_symbol;
    const auto on_symbol = [&](double time) {
        const double anchor = how.symbol_time.value_or(time);
        return anchor + std::round((time - anchor) / symbol) * symbol;
    };
    const auto first = static_cast<double>(how.part.first);
    const auto length = static_cast<double>(how.part.length());
    const double whole_symbols = std::max(1.0, std::floor(length / symbol));
    const int64_t count = std::clamp<int64_t>(
        std::llround(whole_symbols * format.samples_per_symbol), 1, format.length);
    const double span = static_cast<double>(count) * step;
    // Frames are spread evenly, and overlap a little sooner than leave samples out.
    const auto frames = static_cast<int64_t>(std::max(1.0, length / span + 0.7));
    const double hop = frames > 1 ? (length - span) / static_cast<double>(frames - 1) : 0;
    for (int64_t i = 0; i < frames; ++i) {
        const double time = first + static_cast<double>(i) * hop;
        out.samples.resize(out.samples.size() + format.length);
        const auto frame = std::span(out.samples).last(format.length),
                   own = frame.first(count);
        resample(seen.x, on_symbol(time) / seen.step, step / seen.step, own);
        rotate(own, 0, (seen.centre - how.centre) * step);
        set_level(own, 1);
        const auto carrier = how.follows_carrier
                                 ? find_carrier(own, format.samples_per_symbol,
                                                how.symbol_time.has_value())
                                 : std::nullopt;
        if (carrier)
            rotate(own, -std::arg(carrier->amplitude) / tau, -carrier->frequency);
        for (int64_t k = count; k < format.length; ++k)
            frame[k] = frame[k - count];
        set_level(frame, format.level);
        const double end = frames == 1 ? first + length : time + span;
        out.origins.push_back(
            { start + std::llround(time), std::llround(end) - std::llround(time),
              std::remainder(how.centre + (carrier ? carrier->frequency / step : 0), 1),
              how.bandwidth, how.symbol_time ? how.rate : 0, how.finding });
    }
}

} // namespace gr::amc::tuning
