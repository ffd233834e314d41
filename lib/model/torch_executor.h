// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/executor.h"
#include "model/network.h"
#include "model/replay_cache.h"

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
                   int threads,
                   recorder record = {});

    Tensor logits(const Tensor& frames) override;
    gradients
    differentiate(const Tensor& frames, const Tensor& classes, loss which) override;
    void free_memory() override { d_replays.give_up(); }

private:
    using tensors = replay_cache::tensors;

    Tensor chunk_logits(const Tensor& frames) const;
    tensors
    chunk_gradients(const Tensor& frames, const Tensor& classes, loss which) const;
    //! Runs `work` on some rows of each input, and gives as many rows of each output.
    tensors run(int64_t variant, tensors inputs, const replay_cache::function& work);

    network d_network;
    tensor_map d_weights;
    at::ScalarType d_type;
    int d_threads;
    int64_t d_chunk;
    replay_cache d_replays;
};

} // namespace gr::amc
