// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/tensors.h"

#include <c10/core/Stream.h>

namespace gr::amc {

//! A model's own streams on a GPU, so that it waits neither for others nor for its
//! copies.
class gpu_streams
{
public:
    explicit gpu_streams(at::Device device);
    ~gpu_streams();
    gpu_streams(const gpu_streams&) = delete;
    gpu_streams& operator=(const gpu_streams&) = delete;

    c10::Stream work() const { return d_work; }

    //! Starts a copy, beside what work() is doing. Later work waits for it.
    Tensor upload(const Tensor& host) const;

private:
    c10::Stream d_work, d_copies;
};

} // namespace gr::amc
