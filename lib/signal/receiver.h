// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/random.h"

namespace gr::amc {

//! The samples that through_receiver() uses up at the end of its input.
constexpr int receiver_overlap = 128;

/*!
 * What a tuned receiver leaves on a noisy signal, drawn at random: a wandering phase, a
 * weak echo, and a channel filter, which shapes the noise too.
 */
void through_receiver(std::span<gr_complex> samples,
                      double samples_per_symbol,
                      random_stream& random);

} // namespace gr::amc
