// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <string>
#include <vector>

namespace gr::amc {

//! Runs a program from PATH, without a shell, and fails unless it succeeds.
void run_program(std::vector<std::string> arguments);

} // namespace gr::amc
