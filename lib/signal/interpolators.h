// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "base/simd.h"
#include "signal/dsp.h"

namespace gr::amc {

//! interpolator()'s taps for the fractions (phase + offset) / phases, from 0 to `phases`.
class interpolators
{
public:
    interpolators(int phases, double offset)
    {
        for (int phase = 0; phase + offset <= phases; ++phase)
            for (const float tap : interpolator((phase + offset) / phases))
                d_taps.insert(d_taps.end(), 2, tap); // for I and for Q
    }

    //! Weighs the interpolator_length samples from `near` on.
    [[gnu::always_inline]] gr_complex read(const gr_complex* near, int64_t phase) const
    {
        const auto* const taps =
            reinterpret_cast<const float8*>(&d_taps[phase * 2 * interpolator_length]);
        float8 sum = {};
        for (int k = 0; k < interpolator_length / 4; ++k)
            sum += taps[k] * reinterpret_cast<const float8*>(near)[k];
        return { sum[0] + sum[2] + sum[4] + sum[6], sum[1] + sum[3] + sum[5] + sum[7] };
    }

private:
    std::vector<float> d_taps;
};

} // namespace gr::amc
