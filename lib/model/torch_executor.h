// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/executor.h"
#include "model/network.h"

namespace gr::amc {

//! Runs any graph through forward(). In float32 it is the reference for other executors.
class torch_executor : public executor
{
public:
    //! It reads `weights` afresh on each call, so it can follow a training run.
    torch_executor(network net,
                   tensor_map weights,
                   at::Device device,
                   at::ScalarType type,
                   int threads);

    Tensor logits(const Tensor& frames) override;
    gradients
    differentiate(const Tensor& frames, const Tensor& classes, loss which) override;

private:
    network d_network;
    tensor_map d_weights;
    at::ScalarType d_type;
    int d_threads;
    int64_t d_chunk;
};

} // namespace gr::amc
