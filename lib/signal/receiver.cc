// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/receiver.h"

#include "signal/dsp.h"

#include <numbers>

namespace gr::amc {

void through_receiver(std::span<gr_complex> samples,
                      double samples_per_symbol,
                      random_stream& random)
{
    constexpr size_t hold = 16; // samples between steps of the wander
    const double offset = 2e-4 * random.normal(), wander = random.uniform(0, 1e-3);
    double turns = 0;
    for (size_t first = 0; first < samples.size(); first += hold) {
        const double frequency = offset + wander * random.normal() - 0.05 * turns / hold;
        rotate(samples.subspan(first, std::min(hold, samples.size() - first)), turns,
               frequency);
        turns += frequency * hold;
    }

    const auto delay = static_cast<size_t>(random.uniform(1, 1.5 * samples_per_symbol));
    const double strength = 0.3 * std::pow(random.uniform(), 2);
    const auto echo =
        gr_complex(std::polar(strength, random.uniform(0, 2 * std::numbers::pi)));
    std::vector<gr_complex> echoed(samples.begin(), samples.end());
    for (size_t n = delay; n < samples.size(); ++n)
        echoed[n] += echo * samples[n - delay];

    const double cutoff = std::min(0.5, random.uniform(0.55, 1.6) / samples_per_symbol);
    const auto length = static_cast<int>(random.uniform(32, receiver_overlap));
    correlate(reals(echoed.data()), low_pass(length, cutoff),
              { reals(samples.data()), 2 * (samples.size() - receiver_overlap) }, 2);
}

} // namespace gr::amc
