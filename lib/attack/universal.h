// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "attack/problem.h"
#include "model/model_state.h"

namespace gr::amc {

//! Checks `count` labels, which may be null for all unknown, and copies them to the
//! device.
Tensor label_tensor(const model::state& victim, const int* labels, int64_t count);

//! The options' pattern file, or else one fitted on synthetic frames. The caller has the
//! turn.
Tensor find_pattern(model::state& victim, const attack_options& options);

//! The pattern at each frame's budget.
Tensor spend(const ball& budget, const Tensor& pattern);

} // namespace gr::amc
