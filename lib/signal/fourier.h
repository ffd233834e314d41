// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>
#include <volk/volk_alloc.hh>

namespace gr::amc {

//! Aligned, as the transforms need.
using wave = volk::vector<gr_complex>;

//! Neither is scaled. Each size is planned once and kept, so use powers of two.
wave to_frequency(const wave& samples);
wave to_time(const wave& bins);

} // namespace gr::amc
