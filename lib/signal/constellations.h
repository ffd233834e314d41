// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <string_view>
#include <vector>

namespace gr::amc {

//! The points of a linear RadioML class, at no particular scale; empty for other classes.
const std::vector<gr_complex>& constellation(std::string_view label);

} // namespace gr::amc
