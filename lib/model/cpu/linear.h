// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/cpu/program.h"

#include <functional>

namespace gr::amc::cpu {

//! A convolution, or what can be written as one: a mean pool, padding, batch norm, a
//! copy.
struct linear_map {
    extent kernel = { 1, 1 }, stride = { 1, 1 };
    borders padding = {};
    bool depthwise = true;
    //! By output channel, input channel, kernel row and kernel column.
    std::function<float(int, int, int, int)> weight = [](int o, int i, int, int) {
        return o == i ? 1.F : 0.F;
    };
    std::vector<float> scale, bias; //!< for each output channel; both may be empty
    bool whole = false;             //!< its inputs and weights are signs
};

/*!
 * Appends the steps that apply a map, or its transpose, from `wiring.in` to `wiring.out`.
 * The transpose is of the map with its scale and without its bias.
 */
void append_linear(program& owner,
                   std::vector<step>& steps,
                   const linear_map& map,
                   bool transposed,
                   step wiring);

} // namespace gr::amc::cpu
