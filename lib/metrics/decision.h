// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <span>
#include <vector>

namespace gr::amc {

//! The likeliest class; -1 for the logits of an invalid frame.
int likeliest(std::span<const float> logits);

//! The softmax; zeros for the logits of an invalid frame.
std::vector<float> probabilities(std::span<const float> logits);

} // namespace gr::amc
