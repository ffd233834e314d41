// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/engine.h"
#include "model/network.h"

#include <gnuradio/amc/model.h>

namespace gr::amc {

/*!
 * Picks the fastest executors that the options allow and that agree with the reference,
 * and replaces each "auto" in the options by what it picked.
 */
engine make_engine(const network& net, model_options& options);

} // namespace gr::amc
