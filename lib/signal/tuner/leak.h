// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/tuner/bands.h"
#include "signal/tuner/features.h"

namespace gr::amc::tuning {

/*!
 * A steady tone that the receiver adds in a signal's band, in the input's terms: an
 * offset at zero, or one that stays through the silences. A signal's own carrier is none.
 */
std::optional<tone>
find_leak(const spectrum& all, const view& seen, const candidate& signal);

} // namespace gr::amc::tuning
