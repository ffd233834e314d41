// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/cpu/step.h"

namespace gr::amc::cpu {

//! kernels.cc as compiled for one instruction set.
struct kernel_set {
    const char* name;
    int lanes;        //!< floats in a vector
    int most_vectors; //!< of output channels, that a linear op works on at once
    bool has_pairs;   //!< it multiplies bfloat16
    void (*run)(const std::vector<step>& steps, const view* views);
    //! Keeps the multipliers busy for a moment, and returns the multiply-accumulates
    //! made.
    double (*spin)();
};

//! The vectors in the next block of output channels, when `left` remain.
constexpr int block_vectors(int left, int most)
{
    // A lone last vector would leave the multipliers waiting for loads.
    return left <= most ? left : left == most + 1 ? (left + 1) / 2 : most;
}

//! The sets that this processor runs, fastest last.
std::vector<const kernel_set*> usable_kernels();

//! The fastest of those, unless the variable AMC_CPU_KERNELS names another.
const kernel_set& best_kernels();

//! The float32 multiply-accumulates a second that those can reach, measured now.
double peak_rate(int threads);

void run_scalar(const step& s, const view* views);

} // namespace gr::amc::cpu
