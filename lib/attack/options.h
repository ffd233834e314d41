// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/amc/attack.h>

namespace gr::amc {

constexpr double default_budget_db = -20;

//! The class that the options aim at, or -1 for any wrong one.
int target_index(const attack_options& options, const std::vector<std::string>& labels);

} // namespace gr::amc
