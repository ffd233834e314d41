// SPDX-License-Identifier: GPL-3.0-or-later
#include "attack/link.h"

#include "base/error.h"
#include "base/parallel.h"
#include "signal/channel_model.h"
#include "signal/dsp.h"

#include <volk/volk.h>

namespace gr::amc {
namespace {

constexpr int usual_delay = 7;

//! `channel` has all but the route.
std::vector<gr_complex>
travel(std::span<const gr_complex> in, const route& way, channel_options channel)
{
    std::vector<gr_complex> moved(in.size()), out;
    std::ranges::rotate_copy(in, in.end() - way.delay, moved.begin());
    if (way.turns != 0)
        rotate(moved, way.turns, 0);
    channel.carrier_offset = way.offset;
    channel_model air(channel);
    air.push(moved, out);
    air.flush(out);
    return out;
}

} // namespace

routes draw_routes(const attack_options& options, int length, random_stream& random)
{
    const auto draw = [&](int most_delay) {
        return route{
            static_cast<int>(random.below(std::min(most_delay, length - 1) + 1)),
            random.uniform(), random.uniform(-options.max_offset, options.max_offset)
        };
    };
    if (options.through == "shared") {
        const route both = draw(options.max_delay.value_or(usual_delay));
        return { both, both };
    }
    const route own = draw(options.max_delay.value_or(length));
    if (options.through.empty())
        return { {}, { own.delay } };
    return { draw(0), own };
}

std::vector<gr_complex> receive(const gr_complex* frames,
                                const gr_complex* perturbations,
                                int64_t count,
                                int length,
                                const attack_options& options,
                                uint64_t first_frame)
{
    options.validate_channel();
    std::vector<gr_complex> out(count * length);
    parallel_for(core_count(), count, [&](int64_t i, int) {
        const std::span<const gr_complex> clean(frames + i * length, length);
        random_stream random(options.seed, stream::link, first_frame + i);
        const auto [signal_way, own_way] = draw_routes(options, length, random);
        const double noise_power = mean_power(clean) / from_db(options.channel_snr_db);
        // The channel is linear, so one seed gives both parts the same fading.
        channel_options channel{ .noise_power = options.through.empty() ? 0 : noise_power,
                                 .fading = options.fading,
                                 .seed = random.next() };
        const auto signal = travel(clean, signal_way, channel);
        channel.noise_power = 0;
        if (options.through != "shared")
            channel.seed = random.next();
        const auto added =
            travel({ perturbations + i * length, clean.size() }, own_way, channel);
        volk_32fc_x2_add_32fc_u(&out[i * length], signal.data(), added.data(), length);
    });
    return out;
}

} // namespace gr::amc
