// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/network.h"
#include "signal/profile.h"

namespace gr::amc {

std::vector<std::string> network_names();

//! An untrained network for a profile's classes, with random weights.
network make_network(const std::string& name, const profile& signals, uint64_t seed);

} // namespace gr::amc
