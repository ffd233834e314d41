// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/random.h"

#include <vector>

namespace gr::amc::field {

/*!
 * What an analogue transmitter is given: noise, tones, something like speech or music.
 * It has unit RMS, and little above `highest` cycles a sample. `count` is a power of two.
 *
 * \param may_be_steady whether it may be Gaussian noise or one tone, which on a single
 *        sideband are only noise or a carrier
 */
std::vector<float>
audio(int64_t count, double highest, bool may_be_steady, random_stream& random);

} // namespace gr::amc::field
