// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/device.h"
#include "model/engine.h"
#include "model/network.h"

#include <c10/core/StreamGuard.h>
#include <gnuradio/amc/attack.h>

#include <mutex>

namespace gr::amc {

struct model::state {
    network net;
    std::string path;
    model_options options;
    amc::engine engine;
    std::optional<c10::Stream>
        stream; //!< on a GPU, so that models do not wait for each other
    std::mutex mutex;
    //! The latest universal perturbation that was fitted on synthetic frames.
    Tensor pattern;
    std::optional<attack_options> pattern_options;
    //! The latest one that was read, and what tells its file from any other.
    Tensor read_pattern;
    std::string read_pattern_stamp;

    //! Copies frames to the device.
    Tensor upload(const gr_complex* frames, int64_t count) const;
    //! Checks labels, and copies them to the device. Null means that all are unknown.
    Tensor label_tensor(const int* labels, int64_t count, bool all_known = false) const;
};

//! Held for the length of each call on a model.
class model_turn
{
public:
    explicit model_turn(model::state& state) : d_lock(state.mutex), d_stream(state.stream)
    {
    }

private:
    std::scoped_lock<std::mutex> d_lock;
    c10::OptionalStreamGuard d_stream;
    // The work between executor calls is too small to share among threads.
    torch_scope d_scope{ 1, /*gradients=*/false };
};

} // namespace gr::amc
