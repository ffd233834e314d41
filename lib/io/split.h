// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/data_set.h"

namespace gr::amc {

/*!
 * The stretches that a selection takes, in order. The split comes first, so the side that
 * a sample is on depends on nothing but the data and the seed.
 */
std::vector<stretch>
select(const data_set& data, const selection& chosen, std::vector<std::string>& warnings);

} // namespace gr::amc
