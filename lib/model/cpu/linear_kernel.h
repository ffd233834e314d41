// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Only for kernels.cc: convolutions, and all else that is linear, a tile at a time.
#include "model/cpu/vectors.h"

namespace gr::amc::cpu {
namespace { // NOLINT(misc-anonymous-namespace-in-header)

//! One block of output channels, along part of one row.
struct strip {
    const float* in; //!< in row 0
    ptrdiff_t in_row, in_step, in_pixel;
    const row_tap *first_row, *end_row;
    const float* weights;
    ptrdiff_t depth; //!< products for each kernel row

    float* out;
    ptrdiff_t out_step;
    const float *scale, *bias, *addend, *primal;
    float low, high;

    //! Points the outputs at a row, a first column and a first channel.
    void aim(const step& s, const view* views, int y, int column, int channel)
    {
        const auto place = [&](tensor t) {
            return t == none ? nullptr : views[t].at(y, column) + channel;
        };
        scale = s.scale.empty() ? nullptr : &s.scale[channel];
        bias = s.scale.empty() ? nullptr : &s.bias[channel];
        out = place(s.out), addend = place(s.addend), primal = place(s.primal);
    }
};

//! Scales, adds to, clamps or masks, and stores the sums of the columns from `first`.
template <int Columns, int Vectors>
[[gnu::always_inline]] inline void
finish(const strip& s, vec (&sums)[Columns][Vectors], ptrdiff_t first)
{
    const ptrdiff_t out_step = s.out_step, origin = first * out_step;
    const auto each = [&](auto change) __attribute__((always_inline)) {
#pragma GCC unroll 8
        for (int c = 0; c < Columns; ++c) {
#pragma GCC unroll 4
            for (ptrdiff_t v = 0; v < Vectors; ++v)
                change(sums[c][v], origin + c * out_step + v * lanes, v * lanes);
        }
    };
    const float *const scale = s.scale, *const bias = s.bias, *const addend = s.addend,
                       *const primal = s.primal;
    float* const out = s.out;
    if (scale != nullptr)
        each([&](vec& y, ptrdiff_t, ptrdiff_t channel) {
            y = y * load(scale + channel) + load(bias + channel);
        });
    if (addend != nullptr)
        each([&](vec& y, ptrdiff_t at, ptrdiff_t) { y += load(addend + at); });
    const vec low = splat(s.low), high = splat(s.high);
    if (primal != nullptr)
        each([&](vec& y, ptrdiff_t at, ptrdiff_t) {
            const vec p = load(primal + at);
            store(out + at, ((p > low) & (p < high)) ? y : vec{});
        });
    else
        each([&](vec& y, ptrdiff_t at, ptrdiff_t) {
            store(out + at, smaller(high, larger(low, y)));
        });
}

//! Columns `first` to `first + Columns`. The sums stay in registers throughout.
template <op Op, int Columns, int Vectors>
[[gnu::always_inline]] inline void tile(const strip& s, ptrdiff_t first)
{
    vec sums[Columns][Vectors];
#pragma GCC unroll 32
    for (int i = 0; i < Columns * Vectors; ++i)
        sums[i / Vectors][i % Vectors] = vec{};

    const ptrdiff_t step = s.in_step, advance = Op == op::depthwise ? s.in_pixel : 1;
    for (const row_tap* row = s.first_row; row != s.end_row; ++row) {
        const float* x = s.in + row->input_row * s.in_row + first * step;
        const float* w = s.weights + row->kernel_row * s.depth * Vectors * lanes;
        for (const float* const end = x + s.depth * advance; x != end; x += advance) {
            vec weights[Vectors];
#pragma GCC unroll 4
            for (int v = 0; v < Vectors; ++v, w += lanes)
                weights[v] = load(w);
#pragma GCC unroll 8
            for (int c = 0; c < Columns; ++c) {
#pragma GCC unroll 4
                for (ptrdiff_t v = 0; v < Vectors; ++v) {
                    if constexpr (Op == op::depthwise)
                        sums[c][v] += weights[v] * load(x + c * step + v * lanes);
                    else if constexpr (Op == op::pairs)
                        sums[c][v] =
                            add_pairs(sums[c][v], weights[v], splat(x[c * step]));
                    else
                        sums[c][v] += weights[v] * x[c * step];
                }
            }
        }
    }

    if constexpr (Op == op::winograd) {
        float* const out = s.out + first * Vectors * lanes;
#pragma GCC unroll 32
        for (ptrdiff_t i = 0; i < ptrdiff_t{ Columns } * Vectors; ++i)
            store(out + i * lanes, sums[i / Vectors][i % Vectors]);
    } else {
        finish<Columns, Vectors>(s, sums, first);
    }
}

constexpr int most_columns(int vectors)
{
    const int fit = (registers - 1 - vectors) / vectors;
    return fit > 8 ? 8 : fit;
}

template <op Op, int Vectors, int Columns = most_columns(Vectors)>
[[gnu::noinline]] void run_columns(const strip& s, int first, int end)
{
    // Two tiles of middling width are faster than a full one and a sliver.
    constexpr int next = Columns > 4 ? 4 : Columns / 2;
    for (; first + Columns <= end && (Columns <= 4 || end - first != Columns + 2);
         first += Columns)
        tile<Op, Columns, Vectors>(s, first);
    if constexpr (next > 0)
        if (first < end)
            run_columns<Op, Vectors, next>(s, first, end);
}

template <op Op, int Vectors = most_vectors>
void run_block(const strip& s, int vectors, int first, int end)
{
    if (vectors == Vectors)
        run_columns<Op, Vectors>(s, first, end);
    else if constexpr (Vectors > 1)
        run_block<Op, Vectors - 1>(s, vectors, first, end);
}

template <op Op>
void run_linear(const step& s, const view* views)
{
    // A stretch's input stays in the first-level cache while the blocks take turns.
    constexpr int stretch = 96;
    const view &in = views[s.in], &out = views[s.out];
    for (const sweep& pass : s.sweeps) {
        strip part{ .in_row = in.row,
                    .in_step = ptrdiff_t{ pass.in_step } * in.pixel,
                    .in_pixel = in.pixel,
                    .depth =
                        ptrdiff_t{ pass.taps } * (Op == op::depthwise ? 1 : in.pixel),
                    .out_step = ptrdiff_t{ pass.out_step } * out.pixel,
                    .low = s.low,
                    .high = s.high };
        for (int first = 0; first < pass.count; first += stretch) {
            const int end = first + stretch < pass.count ? first + stretch : pass.count;
            for (int y = 0; y < out.shape.height; ++y) {
                part.first_row = s.rows[y].data();
                part.end_row = part.first_row + s.rows[y].size();
                for (int channel = 0, vectors = 0; channel < pass.width;
                     channel += vectors * lanes) {
                    vectors = block_vectors((pass.width - channel) / lanes, most_vectors);

                    part.in =
                        in.at(0, pass.in_column) + (Op == op::depthwise ? channel : 0);
                    part.weights =
                        pass.weights.data() + channel * part.depth * s.kernel_rows;
                    part.aim(s, views, y, pass.out_column, channel);
                    run_block<Op>(part, vectors, first, end);
                }
            }
        }
    }
}

} // namespace
} // namespace gr::amc::cpu
