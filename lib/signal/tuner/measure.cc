// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/tuner/measure.h"

#include "signal/dsp.h"
#include "signal/tuner/framing.h"

#include <algorithm>

namespace gr::amc::tuning {
namespace {

//! Enough that the fades of the longer spectrum end before the period starts.
int64_t margin(const period& part) { return part.length() / 120; }

struct measured {

    view seen;
    recipe how;
};

measured measure(const spectrum& all, const candidate& one, const pins& known)
{
    const double width = one.band.width(), rate = known.symbol_rate.value_or(0);
    measured out{ one.zoom(all, oversampling * std::max(width, rate)) };
    const band core = all.middle(one.band, one.floor, 0.1);
    // Patterns in the data leave slower lines, and square pulses faster ones.
    band rates{ std::max(0.45 * core.width(), width / 5),
                std::min(2 * core.width(), 1.2 * width) };
    if (off_share(out.seen.valid()) > 0.2) // a slow rate would lose its pulses' edges
        rates = { 0.45 * width, 1.2 * width };
    rates.low = std::max(rates.low, 40 / all.length()); // fewer symbols are a pattern
    out.how = { .centre = known.centre.value_or(core.centre()),
                .bandwidth = width,
                .rate = known.symbol_rate.value_or(width),
                .follows_carrier = !known.centre };
    if (known.symbol_rate)
        rates = band::around(rate, 0.002 * rate);
    const double step = out.seen.step;
    if (rates.width() <= 0)
        return out;
    if (const auto clock =
            symbol_clock(out.seen.valid(), { rates.low * step, rates.high * step })) {
        out.how.rate = clock->frequency / step;
        out.how.symbol_time =
            static_cast<double>(out.seen.first) * step -
            std::arg(clock->amplitude) / (2 * std::numbers::pi * out.how.rate);
    }
    return out;
}

} // namespace

excerpt::excerpt(sample_span x, const period& part)
    : start(std::max<int64_t>(0, part.first - margin(part))),
      all(x.subspan(start, std::min(part.end + margin(part), std::ssize(x)) - start))
{
}

double independent_samples(const spectrum& all, const band& reach)
{
    const double bins = reach.width() * all.length();
    const auto count = static_cast<int>(std::clamp(bins / 16, 2.0, 64.0));
    double sum = 0, squares = 1e-300;
    auto cells = all.cells(reach, count);
    std::ranges::sort(cells, std::greater());
    if (count >= 16) // a carrier is no noise, and must not hide the rest
        cells[0] = cells[1] = cells[2];
    for (const double cell : cells)
        sum += cell, squares += cell * cell;
    return std::max(1.0, bins * sum * sum / (squares * count));
}

std::vector<candidate>
bands_in(const spectrum& all, const candidate& range, const pins& known)
{
    auto found = known.centre && known.bandwidth ? std::vector<candidate>()
                                                 : find_bands(all, range);
    if (known.centre) {
        std::erase_if(found, [&](const candidate& one) {
            return !one.band.widened(0.5).holds(*known.centre);
        });
        if (found.empty() && (known.bandwidth || known.symbol_rate))
            found = { { band::around(*known.centre, 1.3 * known.symbol_rate.value_or(0)),
                        range.room, range.floor } };
    }
    if (known.edges && found.empty())
        found = { { *known.edges, range.room, range.floor } };
    if (known.bandwidth)
        for (candidate& one : found) {
            one.band =
                band::around(known.centre.value_or(one.band.centre()), *known.bandwidth);
            one.room = one.band.widened(0.2).within(band::around(one.band.centre(), 1));
        }
    return found;
}

std::optional<candidate> locate(const spectrum& all,
                                const candidate& heard,
                                const candidate& range,
                                const pins& known)
{
    const double least = 100 / all.length(); // a short pulse is wider than a run of them
    const band near =
        band::around(heard.band.centre(), std::max(8 * heard.band.width(), least));
    auto found =
        bands_in(all, { near.within(range.room), range.room, heard.floor }, known);
    std::erase_if(found, [&](const candidate& one) {
        return one.band.within(heard.band).width() <= 0;
    });
    if (found.empty())
        return {};
    const auto broad = std::ranges::find_if(
        found, [&](const candidate& one) { return !one.is_bare(all); });
    if (broad == found.end() || broad == found.begin())
        return found[0];
    const auto excess = [&](const candidate& one) {
        return all.power(one.band) - one.floor * one.band.width();
    };
    // A receiver's own line may be the strongest; but beside a bare pulse there is noise.
    const bool around = broad->band.holds(found[0].band.centre());
    return excess(*broad) > (around ? 2 : 0.5) * excess(found[0]) ? *broad : found[0];
}

bool stands_out(const spectrum& all,
                const view& seen,
                const candidate& one,
                double sigmas)
{
    return has_structure(seen.valid(), independent_samples(all, one.reach()), sigmas);
}

bool is_loud(const spectrum& all, const candidate& one, double silence)
{
    return all.power(one.band) > silence * (5 * one.band.width() + 40 / all.length());
}

bool may_be_signal(const spectrum& all, const candidate& one, double silence)
{
    const double independent = independent_samples(all, one.reach());
    const bool loud = is_loud(all, one, silence);
    return (loud && independent < 150) ||
           stands_out(all, one.zoom(all, std::min(1.0, oversampling * one.band.width())),
                      one, loud ? 2.5 : 4);
}

void tune_signal(const spectrum& all,
                 int64_t start,
                 const period& part,
                 const candidate& one,
                 const pins& known,
                 const frame_format& format,
                 tuned_frames& out)
{

    measured found = measure(all, one, known);

    const band kept =
        band::around(found.how.centre, found.how.rate * format.samples_per_symbol);
    if (const band reach = one.reach(); reach.low < kept.low || reach.high > kept.high)
        found.seen =
            all.zoom(one.band.widened(0.12).within(one.room).within(kept.widened(-0.1)),
                     reach.within(kept), 1.4 * kept.width());
    found.how.part = part;
    cut_frames(found.seen, start, found.how, format, out);
}

void tune_carrier(const spectrum& all,
                  int64_t start,
                  const period& part,
                  const candidate& one,
                  const frame_format& format,
                  tuned_frames& out)
{
    // It has no width of its own, so all of it goes into one frame.
    const double rate = std::min(0.5, format.length / format.samples_per_symbol /
                                          static_cast<double>(part.length()));
    const candidate wider{ band::around(one.band.centre(), rate), one.room };
    cut_frames(
        wider.zoom(all, oversampling * rate), start,
        { part, one.band.centre(), one.band.width(), rate, {}, true, finding::carrier },
        format, out);
}

void tune_noise(const spectrum& all,
                const period& part,
                const band& loudest,
                const frame_format& format,
                tuned_frames& out)
{
    // Beside the middle, where a receiver leaves its offset.
    const double width = std::min(loudest.width() / 4, format.length / all.length());
    const band sampled = band::around(loudest.centre() + loudest.width() / 6, width);
    const auto length =
        std::min(part.length(), static_cast<int64_t>(format.length / width));
    cut_frames(all.zoom(sampled, sampled, 2 * width), 0,
               { { part.first, part.first + length },
                 sampled.centre(),
                 loudest.width(),
                 width / format.samples_per_symbol,
                 {},
                 false,
                 finding::noise },
               format, out);
    out.origins.back().count = part.length();
    out.origins.back().frequency = std::remainder(loudest.centre(), 1);
}

} // namespace gr::amc::tuning
