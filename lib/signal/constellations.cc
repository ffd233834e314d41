// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/constellations.h"

#include <map>
#include <numbers>

namespace gr::amc {
namespace {

using points = std::vector<gr_complex>;

//! RadioML's amplitude keying is one-sided, so it has a carrier.
points levels(int count)
{
    points out;
    for (int i = 0; i < count; ++i)
        out.emplace_back(i, 0);
    return out;
}

//! Each ring is a number of points and a radius.
points rings(std::initializer_list<std::pair<int, double>> layout)
{
    points out;
    for (const auto& [count, radius] : layout)
        for (int i = 0; i < count; ++i)
            out.emplace_back(
                std::polar(radius, 2 * std::numbers::pi * (i + 0.5) / count));
    return out;
}

//! A square grid; a cross if `corner` by `corner` points are cut from each corner.
points grid(int side, int corner = 0)
{
    points out;
    const int inner = side - 2 * corner;
    for (int i = 1 - side; i < side; i += 2)
        for (int q = 1 - side; q < side; q += 2)
            if (std::abs(i) < inner || std::abs(q) < inner)
                out.emplace_back(i, q);
    return out;
}

} // namespace

const std::vector<gr_complex>& constellation(std::string_view label)
{
    static const points none;
    static const std::map<std::string_view, points> table = {
        { "OOK", levels(2) },
        { "4ASK", levels(4) },
        { "8ASK", levels(8) },
        { "BPSK", rings({ { 2, 1 } }) },
        { "QPSK", rings({ { 4, 1 } }) },
        { "8PSK", rings({ { 8, 1 } }) },
        { "16PSK", rings({ { 16, 1 } }) },
        { "32PSK", rings({ { 32, 1 } }) },
        { "16APSK", rings({ { 4, 1 }, { 12, 2.57 } }) },
        { "32APSK", rings({ { 4, 1 }, { 12, 2.53 }, { 16, 4.3 } }) },
        { "64APSK", rings({ { 4, 1 }, { 12, 2.4 }, { 20, 4.3 }, { 28, 7 } }) },
        { "128APSK", rings({ { 16, 1 },
                             { 16, 1.715 },
                             { 16, 2.118 },
                             { 16, 2.681 },
                             { 16, 2.75 },
                             { 48, 3.819 } }) },
        { "16QAM", grid(4) },
        { "32QAM", grid(6, 1) },
        { "64QAM", grid(8) },
        { "128QAM", grid(12, 2) },
        { "256QAM", grid(16) },
    };
    const auto found = table.find(label);
    return found == table.end() ? none : found->second;
}

} // namespace gr::amc
