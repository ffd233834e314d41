// SPDX-License-Identifier: GPL-3.0-or-later
#include "model/torch_executor.h"

#include "base/interrupt.h"
#include "model/device.h"
#include "model/forward.h"

#include <torch/csrc/autograd/autograd.h>

#include <bit>

namespace gr::amc {
namespace {

//! As many frames as keep the activations in a CPU's cache, or fill a GPU.
int64_t chunk_size(const graph& layers, at::Device device)
{
    // TorchScript does not show its activations, so take them to have 32 channels.
    int64_t widest = layers.scripted() != nullptr ? 32 * layers.frame_length() : 1;
    for (const layer& l : layers.layers())
        widest = std::max(widest, l.shape.size());
    const int64_t room = device.is_cuda() ? 1 << 26 : 1 << 19;
    return static_cast<int64_t>(
        std::bit_floor<uint64_t>(std::clamp<int64_t>(room / widest, 2, 8192)));
}

//! cuDNN plans each new shape, so a GPU sees only a few batch sizes: the last row
//! repeats.
Tensor round_up(const Tensor& rows)
{
    const int64_t count = rows.size(0);
    const auto whole = static_cast<int64_t>(std::bit_ceil<uint64_t>(count));
    if (!rows.is_cuda() || whole == count)
        return rows;
    auto shape = rows.sizes().vec();
    shape[0] = whole - count;
    return at::cat({ rows, rows[-1].expand(shape) });
}

//! The loss's derivative by the logits.
Tensor slope(const Tensor& logits, const Tensor& classes, loss which)
{
    const Tensor others = logits.scatter(1, classes, -INFINITY);
    const Tensor pull =
        which != loss::margin
            ? others.softmax(1)
            : at::zeros_like(others).scatter_(1, others.argmax(1, true), 1);
    if (which != loss::rounded_cross_entropy)
        return pull.scatter(1, classes, -1);
    const Tensor odds =
        (others - logits.gather(1, classes)).exp().sum(1, true).clamp(1e-30, 1);
    return pull.scatter(1, classes, -(odds + 1 - 1) / odds);
}

} // namespace

torch_executor::torch_executor(
    network net, tensor_map weights, at::Device device, at::ScalarType type, int threads)
    : d_network(std::move(net)),
      d_weights(std::move(weights)),
      d_type(type),
      d_threads(threads),
      d_chunk(chunk_size(d_network.graph, device))
{
}

Tensor torch_executor::logits(const Tensor& frames)
{
    const torch_scope scope(d_threads, /*gradients=*/false);
    const true_float32 exact(frames.is_cuda() && d_type == at::kFloat);
    std::vector<Tensor> parts;
    for (const Tensor& chunk : frames.split(d_chunk)) {
        interrupt_point();
        parts.push_back(forward(d_network, d_weights, round_up(chunk), d_type)
                            .narrow(0, 0, chunk.size(0)));
    }
    return at::cat(parts).masked_fill_(~usable(frames).unsqueeze(1), NAN);
}

gradients
torch_executor::differentiate(const Tensor& frames, const Tensor& classes, loss which)
{
    const torch_scope scope(d_threads, /*gradients=*/true);
    const true_float32 exact(frames.is_cuda() && d_type == at::kFloat);
    // Keeps small gradients within the range of float16.
    const double lift = d_type == at::kHalf ? 64 : 1;
    const int64_t total = frames.size(0), chosen = classes.size(1);
    const gradients out{ frames.new_empty({ total, d_network.graph.class_count() }),
                         frames.new_empty({ total, chosen, frames.size(1), 2 }) };
    for (int64_t first = 0; first < total; first += d_chunk) {
        const int64_t count = std::min(d_chunk, total - first);
        const Tensor x =
            round_up(frames.narrow(0, first, count)).detach().requires_grad_();
        const Tensor aims = round_up(classes.narrow(0, first, count));
        const Tensor z = forward(d_network, d_weights, x, d_type);
        out.logits.narrow(0, first, count).copy_(z.detach().narrow(0, 0, count));
        for (int64_t i = 0; i < chosen; ++i) {
            interrupt_point();
            const Tensor seed = slope(z.detach(), aims.narrow(1, i, 1), which) * lift;
            Tensor place = out.input.narrow(0, first, count).select(1, i);
            if (!z.requires_grad()) { // a module that quantises its input
                place.zero_();
                continue;
            }
            const Tensor g =
                torch::autograd::grad({ z }, { x }, { seed }, i + 1 < chosen)[0];
            at::div_out(place, g.narrow(0, 0, count), lift);
        }
    }
    return out;
}

} // namespace gr::amc
