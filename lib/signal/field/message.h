// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/random.h"

#include <vector>

namespace gr::amc::field {

//! Symbols below `size`, with the preambles and idle patterns of real links.
std::vector<int> message(int64_t count, int size, bool by_pulses, random_stream& random);

} // namespace gr::amc::field
