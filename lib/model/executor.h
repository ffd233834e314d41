// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/tensors.h"

namespace gr::amc {

/*!
 * How far a class is behind the others: their soft maximum, or their maximum, less its
 * own logit. The soft one has the gradient of the cross-entropy, divided by one minus the
 * class's probability, so that it does not vanish for a confident model.
 *
 * Plain float32 code loses the class's own term once its probability rounds to 1. The
 * published attacks have that, and the search gains a direction by it, so
 * `rounded_cross_entropy` does the same.
 */
enum class loss : uint8_t { cross_entropy, rounded_cross_entropy, margin };

struct gradients {
    Tensor logits; //!< [frames, classes]
    Tensor input;  //!< [frames, chosen classes, length, 2]
};

//! Runs one network. Frames are float32, [count, length, 2], on the executor's device.
class executor
{
public:
    virtual ~executor() = default;

    //! NaN for a frame that is NaN, infinite or all zero.
    virtual Tensor logits(const Tensor& frames) = 0;

    //! One forward pass, and the loss's gradient for each of `classes`, [frames, chosen].
    virtual gradients
    differentiate(const Tensor& frames, const Tensor& classes, loss which) = 0;

    //! Gives up, for good, any device memory that it keeps only for speed.
    virtual void free_memory() {}
};

} // namespace gr::amc
