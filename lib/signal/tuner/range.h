// SPDX-License-Identifier: GPL-3.0-or-later
// The part of the band that is worth searching.
#pragma once

#include "signal/tuner/spectrum.h"

#include <optional>

namespace gr::amc::tuning {

//! The whole band, cut where it is quietest.
band whole_band(const spectrum& all);

/*!
 * Real samples hold each signal twice, even after a shift in frequency. This is the half
 * of the band that then holds each once. Its lower edge is the samples' own zero.
 */
std::optional<band> real_half(std::span<const gr_complex> samples, const spectrum& all);

} // namespace gr::amc::tuning
