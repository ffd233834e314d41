// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/tuner/stream_tuner.h"

#include "base/error.h"

#include <cmath>

namespace gr::amc {
namespace {

bool continues(const frame_origin& before, const frame_origin& after)
{
    const double width = std::max(before.bandwidth, after.bandwidth);
    const auto gap = static_cast<double>(after.first - before.first - before.count);
    return (before.finding == finding::noise) == (after.finding == finding::noise) &&
           gap < std::max(4 / width, 0.2 * static_cast<double>(before.count)) &&
           std::abs(std::remainder(after.frequency - before.frequency, 1)) < width;
}

} // namespace

void validate(const tuner_options& options)
{
    require_positive("bandwidth", options.bandwidth);
    require_positive("symbol_rate", options.symbol_rate);
    require_positive("sample_rate", options.sample_rate);
    require(std::isfinite(options.centre.value_or(0)), "centre must be finite");
    require(options.window >= stream_tuner::shortest_window &&
                options.window <= stream_tuner::longest_window,
            "window is ", options.window, ": give ", stream_tuner::shortest_window,
            " to ", stream_tuner::longest_window, " samples");
    if (options.sample_rate)
        to_pins(options, {});
}

void validate(const frame_format& format)
{
    require(
        format.samples_per_symbol >= 2 && format.samples_per_symbol <= 64,
        "samples_per_symbol is ", format.samples_per_symbol,
        ": the tuner gives 2 to 64. A model records it when it is exported or imported");
    require(format.length >= 4 * format.samples_per_symbol && format.length <= 1 << 20,
            "frame_length is ", format.length,
            ": the tuner gives 4 symbols to 2^20 samples");
}

tuning::pins to_pins(const tuner_options& options, std::optional<double> sample_rate)
{
    const auto rate = options.sample_rate ? options.sample_rate : sample_rate;
    const auto scaled = [&](const char* name, std::optional<double> value, double least,
                            double most) -> std::optional<double> {
        if (!value)
            return {};
        least *= rate.value_or(1), most *= rate.value_or(1);
        require(*value >= least && *value <= most, name, " is ", *value, ": give ", least,
                " to ", most, rate ? " Hz" : " cycles a sample, or give sample_rate too");
        return *value / rate.value_or(1);
    };
    return { scaled("centre", options.centre, -0.5, 0.5),
             scaled("bandwidth", options.bandwidth, 1e-5, 1),
             scaled("symbol_rate", options.symbol_rate, 1e-5, 1) };
}

stream_tuner::stream_tuner(int64_t window, const frame_format& format, receiver take)
    : d_usual_window(window), d_window(window), d_format(format), d_take(std::move(take))
{
    validate(format);
}

void stream_tuner::restart(int64_t position, const tuning::pins& known)
{
    flush();
    d_first = position;
    d_known = known;
}

void stream_tuner::push(std::span<const gr_complex> samples)
{
    // A quarter more than a window, so that the stream's last one is never a sliver.
    for (;;) {
        const int64_t wanted = d_window + d_window / 4 - std::ssize(d_held);
        const auto taken =
            samples.first(std::clamp<int64_t>(wanted, 0, std::ssize(samples)));
        d_held.insert(d_held.end(), taken.begin(), taken.end());
        samples = samples.subspan(taken.size());
        if (std::ssize(taken) < wanted)
            return;
        tune(d_window, 2 * d_window <= longest_window ? tuning::sequel::more_on_request
                                                      : tuning::sequel::more);
    }
}

void stream_tuner::flush()
{
    if (std::ssize(d_held) >= fewest_samples)
        tune(std::ssize(d_held), tuning::sequel::nothing);
    d_first = position();
    d_held.clear();
    d_previous.reset();
    d_window = d_usual_window;
}

void stream_tuner::tune(int64_t count, tuning::sequel next)
{
    auto found =
        tuning::tune_window(std::span(d_held).first(count), next, d_known, d_format);
    if (found.used == 0) {
        d_window *= 2;
        return;
    }
    for (frame_origin& origin : found.frames.origins) {
        origin.first += d_first;
        d_bursts += d_previous && continues(*d_previous, origin) ? 0 : 1;
        origin.burst = d_bursts - 1;
        d_previous = origin;
    }
    const tuned_window done{ d_first, count, next, std::move(found.frames) };
    d_held.erase(d_held.begin(), d_held.begin() + found.used);
    d_first += found.used;
    if (found.could_be_shorter)
        d_window = std::max(d_usual_window, d_window / 2);
    d_take(done);
}

} // namespace gr::amc
