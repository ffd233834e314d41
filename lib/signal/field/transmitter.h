// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/fourier.h"
#include "signal/random.h"

#include <string>

namespace gr::amc::field {

struct transmission {
    wave x;           //!< centred, at no particular level
    double bandwidth; //!< in cycles a sample: the symbol rate, where that is about all
};

//! The named class, with random settings, for about `length` times 1 / bandwidth.
transmission transmit(const std::string& label, double length, random_stream& random);

//! Filters samples whose count is a power of two by `gain(cycles a sample)`, as a circle.
template <class Gain>
void filter_by(wave& x, const Gain& gain)
{
    wave bins = to_frequency(x);
    const auto size = std::ssize(bins);
    const float bin = 1 / static_cast<float>(size);
    for (int64_t k = 0; k < size; ++k)
        bins[k] *= bin * gain(bin * static_cast<float>(2 * k < size ? k : k - size));
    x = to_time(bins);
}

} // namespace gr::amc::field
