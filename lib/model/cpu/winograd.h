// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <array>

/*!
 * Winograd's F(4, 3): four outputs of three taps from six products, where direct sums
 * take twelve. It evaluates both polynomials at 0, +-a, +-b and infinity. Points near 1
 * and near each other's reciprocals round least.
 */
namespace gr::amc::cpu::winograd {

constexpr int outputs = 4, taps = 3, points = 6;
constexpr float a = 0.625F, b = 1.5F;
constexpr int stretch = 12; //!< tiles of four outputs that are worked on together

//! Each point's weight, as a sum of the three taps.
constexpr std::array<double, taps> filter_terms(int point)
{
    if (point == 0)
        return { 1.0 / (a * a * b * b), 0, 0 };
    if (point == points - 1)
        return { 0, 0, 1 };
    const double own = point <= 2 ? a : b, other = point <= 2 ? b : a;
    const double gain = 1 / (2 * own * own * (own * own - other * other));
    return { gain, gain * (point % 2 == 1 ? own : -own), gain * own * own };
}

} // namespace gr::amc::cpu::winograd
