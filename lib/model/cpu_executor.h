// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/cpu/workspace.h"
#include "model/executor.h"

namespace gr::amc {

/*!
 * The tuned executor. Each thread takes one frame at a time through the whole network,
 * so activations stay in its cache, and a frame's result never depends on its batch.
 */
class cpu_executor : public executor
{
public:
    //! The arguments are those of cpu::compile().
    cpu_executor(const network& net,
                 const cpu::kernel_set& kernels,
                 bool rounds,
                 int threads);

    Tensor logits(const Tensor& frames) override;
    gradients
    differentiate(const Tensor& frames, const Tensor& classes, loss which) override;

private:
    cpu::workspace& workspace(int worker, bool gradients);

    cpu::program d_program;
    normalisation d_normalisation;
    int64_t d_classes;
    int d_threads;
    std::vector<std::array<std::unique_ptr<cpu::workspace>, 2>> d_workspaces;
};

} // namespace gr::amc
