// SPDX-License-Identifier: GPL-3.0-or-later
#include "metrics/decision.h"

#include <algorithm>
#include <cmath>

namespace gr::amc {

int likeliest(std::span<const float> logits)
{
    if (!std::ranges::all_of(logits, [](float z) { return std::isfinite(z); }))
        return -1;
    return static_cast<int>(std::ranges::max_element(logits) - logits.begin());
}

std::vector<float> probabilities(std::span<const float> logits)
{
    std::vector<float> out(logits.size());
    const int best = likeliest(logits);
    if (best < 0)
        return out;
    float total = 0;
    for (size_t i = 0; i < out.size(); ++i)
        total += out[i] = std::exp(logits[i] - logits[best]);
    for (float& p : out)
        p /= total;
    return out;
}

} // namespace gr::amc
