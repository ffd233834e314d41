// SPDX-License-Identifier: GPL-3.0-or-later
// Tests of how far one signal reaches in frequency.
#pragma once

#include "signal/tuner/bands.h"

namespace gr::amc::tuning {

/*!
 * Whether `part` and the rest of `whole` are one signal. The fourth moment of a sum of
 * independent signals follows from their own; a carrier and its sidebands miss that, or
 * keep to one axis.
 */
bool is_part_of(const spectrum& all, const band& part, const band& whole);

/*!
 * Whether two bands are parts of one signal: they take turns, as FSK's tones do, or are
 * neighbours that swell together. Turns as long as a burst are those of two transmitters.
 */
bool belong_together(const spectrum& all, const band& a, const band& b);

//! Whether it shows pulses. What lies far from those is harmonics from clipping.
bool is_keyed(const spectrum& all, const band& part);

/*!
 * A peak is often only the middle of a signal: the carrier of OOK, or one lobe. This adds
 * the skirts and sidebands around it.
 */
candidate grown(const spectrum& all, candidate one, const band& limits);

/*!
 * A part of FM can look like anything, and only the whole has a steady envelope. This is
 * that whole, if there is one around the band.
 */
candidate
with_steady_envelope(const spectrum& all, candidate one, const candidate& within);

//! A pure tone has skirts in any spectrum, which are no part of it.
candidate without_leakage(const spectrum& all, candidate one);

} // namespace gr::amc::tuning
