// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "attack/problem.h"
#include "model/model_state.h"

namespace gr::amc {

//! The options' pattern file, or else one fitted on synthetic frames, on the CPU. The
//! caller has the turn.
Tensor find_pattern(model::state& victim, const attack_options& options);

//! The pattern at each frame's budget.
Tensor spend(const ball& budget, const Tensor& pattern);

} // namespace gr::amc
