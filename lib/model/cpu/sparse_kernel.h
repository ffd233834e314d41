// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Only for kernels.cc: dense layers, which use each weight once a frame. Fetching the
// weights is then the whole cost, so those that meet a zero are left where they are.
#include "model/cpu/linear_kernel.h"

namespace gr::amc::cpu {
namespace { // NOLINT(misc-anonymous-namespace-in-header)

//! sums += x weights, for `depth` rows of weights that are `width` long.
inline void add_rows(
    const float* x, const float* weights, ptrdiff_t depth, ptrdiff_t width, float* sums)
{
    constexpr int run = 256, group = 4;
    for (ptrdiff_t first = 0; first < depth; first += run) {
        const float* rows[run + 2 * group];
        float gains[run + 2 * group];
        int count = 0;
        for (ptrdiff_t i = first; i < first + run && i < depth; ++i) {
            rows[count] = weights + i * width, gains[count] = x[i];
            count += x[i] != 0 ? 1 : 0;
        }
        for (int spare = count; spare < count + 2 * group; ++spare)
            rows[spare] = weights, gains[spare] = 0;
        for (int i = 0; i < count; i += group)
            for (ptrdiff_t at = 0; at < width; at += lanes) {
                vec sum = {};
#pragma GCC unroll 4
                for (int k = i; k < i + group; ++k) {
                    __builtin_prefetch(rows[k + group] + at);
                    sum += load(rows[k] + at) * gains[k];
                }
                store(sums + at, load(sums + at) + sum);
            }
    }
}

void run_sparse(const step& s, const view* views)
{
    const view &in = views[s.in], &out = views[s.out];
    strip result{ .low = s.low, .high = s.high };
    for (const sweep& pass : s.sweeps)
        for (int y = 0; y < out.shape.height; ++y) {
            const ptrdiff_t depth = ptrdiff_t{ pass.taps } * in.pixel;
            float* const sums = out.at(y, pass.out_column);
            for (int at = 0; at < pass.width; at += lanes)
                store(sums + at, vec{});
            for (const row_tap& row : s.rows[y])
                add_rows(in.at(row.input_row, pass.in_column),
                         pass.weights.data() + row.kernel_row * depth * pass.width, depth,
                         pass.width, sums);
            for (int at = 0; at < pass.width; at += lanes) {
                vec sum[1][1] = { { load(sums + at) } };
                result.aim(s, views, y, pass.out_column, at);
                finish(result, sum, 0);
            }
        }
}

} // namespace
} // namespace gr::amc::cpu
