// SPDX-License-Identifier: GPL-3.0-or-later
// Each band that stands out is tried in turn, until one holds more than noise or a
// carrier. Its bursts are then measured one by one, since a long silence dilutes their
// spectrum.
#include "signal/tuner/search.h"

#include "base/interrupt.h"
#include "signal/dsp.h"
#include "signal/tuner/leak.h"
#include "signal/tuner/measure.h"
#include "signal/tuner/range.h"

#include <algorithm>
#include <numeric>

namespace gr::amc::tuning {
namespace {

// Lengths, in the inverse of the signal's bandwidth: about symbols.
constexpr double longest_pause = 20, longest_piece = 6000, enough = 600;

//! At unit power, with zeros for NaN and infinity.
wave normalised(sample_span samples)
{
    wave out(samples.begin(), samples.end());
    const double power = mean_power(samples);
    const auto gain = static_cast<float>(std::min(1 / std::sqrt(power + 1e-300), 1e38));
    float* const values = reals(out.data());
#pragma omp simd
    for (size_t i = 0; i < 2 * out.size(); ++i)
        values[i] =
            gain *
            (std::abs(values[i]) <= std::numeric_limits<float>::max() ? values[i] : 0);
    return out;
}

class window_search
{
public:
    window_search(sample_span samples,
                  sequel next,
                  const pins& known,
                  const frame_format& format)
        : d_x(normalised(samples)),
          d_next(next),
          d_known(known),
          d_format(format),
          d_all(d_x),
          d_half(real_half(d_x, d_all)),
          d_valid{ spectrum::fade_length(std::ssize(d_x)),
                   std::ssize(d_x) - spectrum::fade_length(std::ssize(d_x)) }
    {
    }

    window_result run()
    {
        if (d_half &&
            d_half->low == 0) { // an offset's skirts would reach into short bursts
            const auto sum = std::reduce(d_x.begin(), d_x.end(), std::complex<double>(),
                                         std::plus<std::complex<double>>());
            if (std::norm(sum / d_all.length()) > 1e-3)
                remove({ 0, sum / d_all.length() });
        }
        for (int leaks = 0;; ++leaks) {
            d_range = search_range();
            d_bands = bands_in(d_all, d_range, d_known);
            d_leak.reset();
            if (auto found = try_bands(leaks < 2))
                return std::move(*found);
            if (!d_leak)
                break;
            remove(*d_leak);
        }
        if (d_carriers)
            return std::move(*d_carriers);
        window_result out{ .used = whole() };
        const auto carrier = std::ranges::find_if(d_bands, [&](const candidate& one) {
            return one.is_bare(d_all) && d_all.power(one.band) > 1e-3 * d_all.power({}) &&
                   std::abs(std::remainder(one.band.centre(), 1)) * d_all.length() > 3;
        });
        if (carrier != d_bands.end())
            tune_carrier(d_all, 0, d_valid, *carrier, d_format, out.frames);
        else
            tune_noise(d_all, d_valid, loudest_noise(), d_format, out.frames);
        return out;
    }

private:
    void remove(const tone& unwanted)
    {
        wave leak(d_x.size(), gr_complex(unwanted.amplitude));
        rotate(leak, 0, unwanted.frequency);
        std::ranges::transform(d_x, leak, d_x.begin(), std::minus());
        d_all = spectrum(d_x);
    }

    int64_t whole() const
    {
        return d_next == sequel::nothing ? std::ssize(d_x) : d_valid.length();
    }

    candidate search_range() const
    {
        band range = d_half.value_or(whole_band(d_all));
        const double floor = noise_floor(d_all, range);
        if (d_known.edges)
            range = d_known.edges->widened(0.1).within(
                band::around(d_known.edges->centre(), 1));
        else if (d_known.centre && !(d_half && range.holds(*d_known.centre)))
            range = band::around(*d_known.centre, 1);
        return { range, range, floor };
    }

    band loudest_noise() const
    {
        const auto broad = std::ranges::find_if(
            d_bands, [&](const candidate& one) { return !one.is_bare(d_all); });
        return broad == d_bands.end() ? d_range.band : broad->band;
    }

    //! Each band, with whether only bursts count in it.
    std::vector<std::pair<candidate, bool>> in_order() const
    {
        std::vector<std::pair<candidate, bool>> out, thin;
        double densest = 0, thin_power = 0, widest = 0, covered = 0;
        for (const candidate& one : d_bands) {
            const double density = d_all.density(one.band), power = d_all.power(one.band);
            if (one.is_bare(d_all) || density < densest / 1000) // in a filter's stop band
                continue;
            const auto is_most_of_it = [&](const auto& earlier) {
                return d_all.power(earlier.first.band.within(one.band)) > 0.9 * power;
            };
            if (std::ranges::any_of(out, is_most_of_it)) // so it holds nothing new
                continue;
            covered = std::max(covered, one.is_thin(d_all) ? 0 : power);
            if (one.is_thin(d_all) && !d_known.bandwidth) {
                thin.emplace_back(one, false);
                thin_power = std::max(thin_power, power);
            } else if (power - one.floor * one.band.width() > thin_power / 100) {
                out.emplace_back(one, false);
                densest = std::max(densest, density);
                widest = std::max(widest, one.band.width());
            }
        }
        // A short burst may not show in the spectrum at all.
        if (!d_known.bandwidth && widest < 0.8 * d_range.band.width() &&
            covered < 0.9 * d_all.power(d_range.band))
            out.emplace_back(d_range, !d_bands.empty() || d_known.centre);
        out.insert(out.end(), thin.begin(), thin.end());
        return out;
    }

    std::optional<tone> leak_near(const candidate& one, const view& seen) const
    {
        if (auto found = find_leak(d_all, seen, one))
            return found;
        // A burst's own band may prove wider than this.
        const candidate wider{ one.band.widened(2).within(d_range.room), d_range.room };
        if (wider.band.width() < 2 * one.band.width() || off_share(seen.valid()) < 0.15)
            return {};
        return find_leak(d_all, wider.zoom(d_all, 0), wider);
    }

    std::optional<window_result> try_bands(bool may_leak)
    {
        d_carriers.reset();
        for (const auto& [one, bursts_only] : in_order()) {
            interrupt_point();
            const view seen =
                one.zoom(d_all, std::min(1.0, oversampling * one.band.width()));
            d_leak = may_leak ? leak_near(one, seen) : std::nullopt;
            if (d_leak)
                return {};
            auto found = try_band(one, seen, bursts_only);
            if (!found)
                continue;
            if (found->frames.origins.empty() ||
                std::ranges::count(found->frames.origins, finding::signal,
                                   &frame_origin::finding) > 0)
                return found;
            if (!d_carriers)
                d_carriers = std::move(found);
        }
        return {};
    }

    //! The pauses inside a burst depend on its bandwidth, or on the length of its pulses.
    double pause_within(const activity& heard, const candidate& one) const
    {
        const excerpt strongest(d_x, heard.strongest);
        if (const auto own = locate(strongest.all, one, d_range, d_known)) {
            const double core = strongest.all.middle(own->band, own->floor, 0.1).width();
            const bool is_pulse =
                own->is_thin(strongest.all) && core * strongest.all.length() < 6;
            if (!is_pulse)
                return longest_pause / own->band.width();
        }
        std::vector<int64_t> lengths;
        std::ranges::transform(heard.runs, std::back_inserter(lengths), &period::length);
        return longest_pause * static_cast<double>(quantile(lengths, 0.5));
    }

    std::optional<window_result>
    try_band(candidate one, const view& seen, bool bursts_only)
    {
        // A band with a peak, or one that is mostly a filter's stop band, changes more
        // slowly.
        const double share = std::min(1.0, 1.5 * independent_samples(d_all, one.reach()) /
                                               (one.band.width() * d_all.length()));
        activity heard = find_activity(seen, share * one.band.width());
        for (period& run : heard.runs) // the fades may hide how it goes on
            run = { run.first < d_valid.first ? 0 : run.first,
                    run.end > d_valid.end ? std::ssize(d_x) : run.end };
        const bool peaks = heard.faint && !bursts_only &&
                           stands_out(d_all, levelled(seen, heard), one, 5);
        if (peaks) // of a signal that never stops
            heard = {};
        double pause = 0;
        std::vector<period> bursts;
        if (!heard.runs.empty()) {
            candidate over_silence = one;
            over_silence.floor = std::max(one.floor, 0.9 * heard.quiet_power /
                                                         (share * one.noise_width()));
            pause = pause_within(heard, over_silence);
            bursts = joined(heard.runs, std::max(pause, heard.blur));
            const double part = static_cast<double>(bursts[0].length()) /
                                static_cast<double>(d_valid.length());
            if (bursts.size() == 1 && part > 0.99)
                bursts.clear();
            else if (part < 0.9) // a shorter silence may be only a fade
                one = over_silence;
        }
        const bool steady = bursts.empty();
        if (steady) {
            if (bursts_only ||
                !(peaks || d_known.is_certain() || stands_out(d_all, seen, one, 5)))
                return {};
            bursts = { d_valid };
            pause = longest_pause / one.band.width();
        }

        window_result out{ .used = whole() };
        const period last = bursts.back();
        const double symbols = longest_pause * static_cast<double>(last.length()) / pause;
        if (d_next != sequel::nothing &&
            static_cast<double>(whole() - last.end) < pause) {
            out.could_be_shorter = symbols > 4 * enough;
            if (last.first > d_valid.end / 4) { // it goes to the next window whole
                bursts.pop_back();
                out.used = std::max(bursts.empty() ? 0 : bursts.back().end,
                                    last.first - d_valid.end / 8);
                out.used =
                    std::min({ out.used, last.first - d_valid.first, whole() - 1 });
            } else if (symbols < enough && d_next == sequel::more_on_request) {
                return window_result{};
            }
        }
        for (const period& burst : bursts)
            tune_burst(burst, heard.runs, one, steady,
                       longest_piece * pause / longest_pause, out.frames);
        if (out.frames.origins.empty() && out.used == whole())
            return {};
        return out;
    }

    //! A long burst is measured in pieces, which follows its drift.
    void tune_burst(const period& burst,
                    const std::vector<period>& runs,
                    const candidate& one,
                    bool steady,
                    double longest,
                    tuned_frames& out) const
    {
        const auto pieces =
            static_cast<int64_t>(static_cast<double>(burst.length()) / longest) + 1;
        if (steady && pieces == 1)
            return tune_signal(d_all, 0, burst, one, d_known, d_format, out);
        for (int64_t i = 0; i < pieces; ++i) {
            interrupt_point();
            const period piece{ burst.first + burst.length() * i / pieces,
                                burst.first + burst.length() * (i + 1) / pieces };
            if (const auto next =
                    std::ranges::upper_bound(runs, piece.first, {}, &period::end);
                !runs.empty() && (next == runs.end() || next->first >= piece.end))
                continue;
            const excerpt cut(d_x, piece);
            const auto own = locate(cut.all, one, d_range, d_known);
            if (!own)
                continue;
            period part{ piece.first - cut.start, piece.end - cut.start };
            // It may have been heard in so narrow a band that its ends are blurred.
            if (const double width = own->band.width();
                !steady && width * cut.all.length() < enough)
                if (const auto sharp = find_activity(own->zoom(cut.all, 0), width).runs;
                    !sharp.empty())
                    part = { std::max(part.first, sharp.front().first),
                             std::min(part.end, sharp.back().end) };
            if (part.length() <= 0)
                continue;
            if (!own->is_bare(cut.all)) {
                if (steady || d_known.is_certain() ||
                    may_be_signal(cut.all, *own, one.floor))
                    tune_signal(cut.all, cut.start, part, *own, d_known, d_format, out);
            } else if (piece.length() > 256 && is_loud(cut.all, *own, one.floor)) {
                tune_carrier(cut.all, cut.start, part, *own, d_format, out);
            }
        }
    }

    wave d_x;
    sequel d_next;
    const pins& d_known;
    const frame_format& d_format;
    spectrum d_all;
    std::optional<band> d_half; //!< for real samples
    period d_valid;
    candidate d_range;
    std::vector<candidate> d_bands;
    std::optional<tone> d_leak;
    std::optional<window_result> d_carriers; //!< bursts with nothing on them
};

} // namespace

window_result tune_window(std::span<const gr_complex> samples,
                          sequel next,
                          const pins& known,
                          const frame_format& format)
{
    window_result out = window_search(samples, next, known, format).run();
    for (frame_origin& origin : out.frames.origins) { // a slow symbol may outlast them
        origin.first = std::clamp<int64_t>(origin.first, 0, std::ssize(samples) - 1);
        origin.count = std::min(origin.count, std::ssize(samples) - origin.first);
    }
    return out;
}

} // namespace gr::amc::tuning
