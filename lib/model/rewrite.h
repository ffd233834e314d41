// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/network.h"

namespace gr::amc {

/*!
 * The same function for inference, with less work: batch norm folded into convolutions,
 * no dropout, and no kernel rows that only meet padding. Binary layers stay as they are.
 */
network simplify(const network& net);

//! Batch norm at inference: y = scale x + shift for each channel.
struct channel_affine {
    std::vector<float> scale, shift;
};
channel_affine as_affine(const layer& norm, const array_map& weights);

} // namespace gr::amc
