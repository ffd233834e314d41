// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/cpu/kernels.h"
#include "model/network.h"

namespace gr::amc::cpu {

struct tensor_layout {
    amc::shape shape;
    int pixel; //!< the channels, rounded up to whole vectors unless it is packed
    bool packed =
        false;      //!< it has no idle channels, because I and Q alone would waste most
    int margin = 0; //!< zero columns on each side

    bool operator==(const tensor_layout&) const = default;
};

//! A network as steps that run one frame, and steps that give its input's gradient.
struct program {
    const kernel_set* kernels;
    bool rounds; //!< wide convolutions multiply in bfloat16
    std::vector<tensor_layout> tensors;
    std::vector<step> forward, backward;
    tensor input = none, logits = none, logits_gradient = none, input_gradient = none;

    tensor add_tensor(const shape& of, bool packed = false);
};

/*!
 * \param net simplified, and with each binary layer's signs as NAME.filters
 * \param rounds needs kernels that have pairs
 */
program compile(const network& net, const kernel_set& kernels, bool rounds);

} // namespace gr::amc::cpu
