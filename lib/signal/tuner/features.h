// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/tuner/spectrum.h"

#include <optional>

namespace gr::amc::tuning {

using sample_span = std::span<const gr_complex>;

//! A sinusoid: `amplitude` at the first sample, turning by `frequency` cycles a sample.
struct tone {
    double frequency = 0;
    std::complex<double> amplitude;
};

//! The sinusoid that fits best, near `frequency`.
tone fit_tone(sample_span x, double frequency);

struct line {
    amc::tuning::tone tone;
    double share = 0;  //!< of the samples' power
    bool lone = false; //!< no other comes near it in power
};

line strongest_line(sample_span x);

wave squared(sample_span x);

//! The mean of |x|^4 over the squared power: 1 for a constant envelope, and 2 for noise.
double kurtosis(sample_span x);

//! The share of the time for which it is 10 dB under its mean. For noise, 0.095.
double off_share(sample_span x);

/*!
 * The line that keying leaves in the envelope, between two rates. Its peaks are the
 * symbols' centres.
 */
std::optional<tone> symbol_clock(sample_span x, const band& rates);

/*!
 * Whether the samples differ from Gaussian noise, which a receiver's filter can give any
 * spectrum.
 *
 * \param independent how many of the samples' values are independent
 * \param sigmas how sure to be
 */
bool has_structure(sample_span x, double independent, double sigmas);

} // namespace gr::amc::tuning
