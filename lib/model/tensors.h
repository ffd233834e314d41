// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/safetensors.h"

#include <ATen/ATen.h>
#include <gnuradio/gr_complex.h>

namespace gr::amc {

using at::Tensor;
using tensor_map = std::map<std::string, Tensor>;

//! Frames as [count, length, 2] floats. It shares their memory, and must not be written.
inline Tensor view_frames(const gr_complex* frames, int64_t count, int64_t length)
{
    return at::from_blob(const_cast<gr_complex*>(frames), { count, length, 2 },
                         at::kFloat);
}

template <class Value>
Tensor to_tensor(const std::vector<Value>& values, at::Device device)
{
    // CUDA stages pageable memory before it returns, so there is no need to wait.
    return at::tensor(at::ArrayRef<Value>(values)).to(device, /*non_blocking=*/true);
}

template <class Value>
std::vector<Value> to_vector(const Tensor& values)
{
    const Tensor host =
        values.detach().to(at::kCPU, c10::CppTypeToScalarType<Value>::value).contiguous();
    return { host.const_data_ptr<Value>(), host.const_data_ptr<Value>() + host.numel() };
}

inline Tensor to_tensor(const array& stored, at::Device device)
{
    return to_tensor(stored.values, device).view(stored.shape);
}

inline array to_array(const Tensor& values)
{
    return { values.sizes().vec(), to_vector<float>(values) };
}

//! The rows where `mask` is true.
inline Tensor rows_where(const Tensor& mask) { return mask.nonzero().flatten(); }

//! Shapes one value for each frame so that it multiplies frames.
inline Tensor per_frame(const Tensor& values)
{
    return values.unsqueeze(-1).unsqueeze(-1);
}

//! The largest magnitude in each frame; NaN if the frame holds one.
inline Tensor peak(const Tensor& frames) { return frames.abs().amax({ -2, -1 }); }

//! The L2 norm of each frame. Doubles hold the square of any float.
inline Tensor length(const Tensor& frames)
{
    return at::linalg_vector_norm(frames, 2, at::IntArrayRef{ -2, -1 }, false,
                                  at::kDouble)
        .to(at::kFloat);
}

//! False for frames that are NaN, infinite or all zero.
inline Tensor usable(const Tensor& frames)
{
    const Tensor largest = peak(frames);
    return (largest > 0) & (largest < INFINITY);
}

} // namespace gr::amc
