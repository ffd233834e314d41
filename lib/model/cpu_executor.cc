// SPDX-License-Identifier: GPL-3.0-or-later
#include "model/cpu_executor.h"

#include "base/parallel.h"

namespace gr::amc {
namespace {

//! The loss's derivative by the logits.
void slope(std::span<const float> logits, int64_t own, loss which, std::span<float> out)
{
    std::ranges::copy(logits, out.begin());
    out[own] = -INFINITY;
    const auto rival = std::ranges::max_element(out);
    float own_term = 1;
    if (which == loss::margin) {
        std::ranges::fill(out, 0);
        *rival = 1;
    } else {
        const float most = *rival;
        float total = 0;
        for (float& z : out)
            total += z = std::exp(z - most);
        for (float& z : out)
            z /= total;
        const float odds = std::clamp(total * std::exp(most - logits[own]), 1e-30F, 1.F);
        if (which == loss::rounded_cross_entropy)
            own_term = (1 + odds - 1) / odds;
    }
    out[own] = -own_term;
}

} // namespace

cpu_executor::cpu_executor(const network& net,
                           const cpu::kernel_set& kernels,
                           bool rounds,
                           int threads)
    : d_program(cpu::compile(net, kernels, rounds)),
      d_normalisation(net.normalisation),
      d_classes(net.graph.class_count()),
      d_threads(threads),
      d_workspaces(threads)
{
}

cpu::workspace& cpu_executor::workspace(int worker, bool gradients)
{
    auto& own = d_workspaces[worker][gradients ? 1 : 0];
    if (!own)
        own = std::make_unique<cpu::workspace>(d_program, d_normalisation, gradients);
    return *own;
}

Tensor cpu_executor::logits(const Tensor& frames)
{
    const Tensor x = frames.contiguous(), out = x.new_empty({ x.size(0), d_classes });
    const float* const samples = x.const_data_ptr<float>();
    auto* const logits = out.data_ptr<float>();
    const int64_t each = 2 * x.size(1);
    parallel_for(d_threads, x.size(0), [&](int64_t i, int worker) {
        std::ranges::copy(workspace(worker, false).forward(samples + i * each),
                          logits + i * d_classes);
    });
    return out;
}

gradients
cpu_executor::differentiate(const Tensor& frames, const Tensor& classes, loss which)
{
    const Tensor x = frames.contiguous(), aims = classes.contiguous();
    const int64_t count = x.size(0), each = 2 * x.size(1), chosen = aims.size(1);
    const gradients out{ x.new_empty({ count, d_classes }),
                         x.new_empty({ count, chosen, x.size(1), 2 }) };
    const float* const samples = x.const_data_ptr<float>();
    const int64_t* const owns = aims.const_data_ptr<int64_t>();
    auto *const logits = out.logits.data_ptr<float>(), *const input =
                                                           out.input.data_ptr<float>();
    // With too few frames for the threads, a frame's classes are shared out instead.
    const int64_t shares =
        count < 2 * int64_t{ d_threads } ? std::min<int64_t>(chosen, d_threads) : 1;
    parallel_for(d_threads, count * shares, [&](int64_t item, int worker) {
        const int64_t i = item / shares, share = item % shares;
        cpu::workspace& own = workspace(worker, true);
        const auto z = own.forward(samples + i * each);
        if (share == 0)
            std::ranges::copy(z, logits + i * d_classes);
        for (int64_t k = i * chosen + share; k < (i + 1) * chosen; k += shares) {
            slope(z, owns[k], which, own.logits_gradient());
            own.backward(input + k * each);
        }
    });
    return out;
}

} // namespace gr::amc
