// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Only for kernels.cc: convolutions of stride 1, by winograd.h.
#include "model/cpu/linear_kernel.h"
#include "model/cpu/winograd.h"

namespace gr::amc::cpu {
namespace { // NOLINT(misc-anonymous-namespace-in-header)

//! Six columns of `pixel` floats, to their values at the six points, `apart` apart.
inline void to_points(const float* in, ptrdiff_t pixel, float* out, ptrdiff_t apart)
{
    using winograd::a, winograd::b;
    constexpr float a2 = a * a, b2 = b * b;
    for (const float* const end = in + pixel; in != end; in += lanes, out += lanes) {
        const vec d0 = load(in), d1 = load(in + pixel), d2 = load(in + 2 * pixel),
                  d3 = load(in + 3 * pixel), d4 = load(in + 4 * pixel),
                  d5 = load(in + 5 * pixel);
        const vec even_a = d4 - b2 * d2, odd_a = d3 - b2 * d1;
        const vec even_b = d4 - a2 * d2, odd_b = d3 - a2 * d1;
        store(out, even_a - a2 * (d2 - b2 * d0));
        store(out + apart, even_a + a * odd_a);
        store(out + 2 * apart, even_a - a * odd_a);
        store(out + 3 * apart, even_b + b * odd_b);
        store(out + 4 * apart, even_b - b * odd_b);
        store(out + 5 * apart, d5 - b2 * d3 - a2 * odd_a);
    }
}

//! One vector of channels, from each tile's six products to the columns below `end`.
template <bool Whole>
void from_points(const strip s, const float* m, ptrdiff_t step, ptrdiff_t apart, int end)
{
    using winograd::a, winograd::b, winograd::outputs;
    for (int column = 0; column < end; column += outputs, m += step) {
        const vec m1 = load(m + apart), m2 = load(m + 2 * apart),
                  m3 = load(m + 3 * apart), m4 = load(m + 4 * apart);
        const vec even_a = m1 + m2, odd_a = m1 - m2, even_b = m3 + m4, odd_b = m3 - m4;
        vec y[outputs][1] = { { load(m) + even_a + even_b },
                              { a * odd_a + b * odd_b },
                              { a * a * even_a + b * b * even_b },
                              { load(m + 5 * apart) + a * a * a * odd_a +
                                b * b * b * odd_b } };
        if constexpr (Whole) {
#pragma GCC unroll 4
            for (auto& sum : y)
                sum[0] = sum[0] + no_fraction - no_fraction;
        }
        if (column + outputs <= end) {
            finish(s, y, column);
            continue;
        }
#pragma GCC unroll 4
        for (int i = 0; i < outputs - 1; ++i)
            if (vec one[1][1] = { { y[i][0] } }; column + i < end)
                finish(s, one, column + i);
    }
}

void run_winograd(const step& s, const view* views)
{
    using winograd::outputs, winograd::points, winograd::stretch;
    const view &in = views[s.in], &out = views[s.out], &spread = views[s.scratch];
    const sweep& pass = s.sweeps[0];
    const ptrdiff_t depth = spread.pixel;
    alignas(64) float products[points * stretch * most_vectors * lanes];
    strip multiply{ .in_row = spread.row, .in_step = depth, .depth = depth };
    strip result{ .out_step = out.pixel, .low = s.low, .high = s.high };

    for (int first = 0; first < pass.count; first += stretch * outputs) {
        const int left = pass.count - first;
        const int columns = left < stretch * outputs ? left : stretch * outputs;
        const int tiles = (columns + outputs - 1) / outputs;
        // A longer kernel is a sum of kernels of three taps, side by side in the depth.
        for (int y = 0; y < in.shape.height; ++y)
            for (int tap = 0, at = 0; at < depth; tap += winograd::taps, at += in.pixel)
                for (int t = 0; t < tiles; ++t)
                    to_points(in.at(y, pass.in_column + first + t * outputs + tap),
                              in.pixel, spread.at(y, t) + at, stretch * depth);
        for (int channel = 0, vectors = 0; channel < pass.width;
             channel += vectors * lanes) {
            vectors = block_vectors((pass.width - channel) / lanes, most_vectors);
            const ptrdiff_t block = ptrdiff_t{ vectors } * lanes,
                            filters = depth * s.kernel_rows;
            for (int y = 0; y < out.shape.height; ++y) {
                multiply.first_row = s.rows[y].data();
                multiply.end_row = multiply.first_row + s.rows[y].size();
                for (int point = 0; point < points; ++point) {
                    multiply.in = spread.at(0, point * stretch);
                    multiply.weights =
                        pass.weights.data() +
                        (ptrdiff_t{ channel } * points + point * block) * filters;
                    multiply.out = products + block * point * stretch;
                    run_block<op::winograd>(multiply, vectors, 0, tiles);
                }
                for (int at = 0; at < block; at += lanes) {
                    result.aim(s, views, y, first, channel + at);
                    (s.whole ? from_points<true>
                             : from_points<false>)(result, products + at, block,
                                                   stretch * block, columns);
                }
            }
        }
    }
}

} // namespace
} // namespace gr::amc::cpu
