// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/random.h"

#include <gnuradio/amc/attack.h>

namespace gr::amc {

//! What one way to the receiver does to one frame, apart from fading and noise.
struct route {
    int delay = 0;     //!< the frame is taken to repeat, so the shift is circular
    double turns = 0;  //!< the carrier's phase
    double offset = 0; //!< in cycles a sample
};

struct routes {
    route signal, perturbation;
};

//! Without a channel, the perturbation alone gets a delay, which may be any.
routes draw_routes(const attack_options& options, int length, random_stream& random);

} // namespace gr::amc
