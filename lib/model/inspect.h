// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/network.h"

#include <gnuradio/amc/model.h>

namespace gr::amc {

//! What a model read from its file.
const network& network_of(const model& loaded);

//! The CUDA GPUs that this LibTorch finds.
int gpu_count();

//! Whether the library was built with them.
bool has_cuda_graphs();

} // namespace gr::amc
