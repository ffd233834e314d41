// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Only for kernels.cc. Everything has internal linkage, so that the linker cannot take
// one instruction set's copy for another's.
#include "model/cpu/kernels.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace gr::amc::cpu {
namespace { // NOLINT(misc-anonymous-namespace-in-header)

constexpr int lanes = AMC_LANES;
constexpr bool has_pairs = AMC_PAIRS;
constexpr int registers = lanes == 16 ? 32 : 16;
constexpr int most_vectors = registers == 32 ? 4 : 3;

using vec = float __attribute__((vector_size(4 * lanes)));
using bits = uint32_t __attribute__((vector_size(4 * lanes)));
using halves = uint16_t __attribute__((vector_size(2 * lanes), aligned(4), may_alias));
using stored_vec = float __attribute__((vector_size(4 * lanes), aligned(4), may_alias));

inline vec load(const float* from) { return *reinterpret_cast<const stored_vec*>(from); }
inline void store(float* to, vec value) { *reinterpret_cast<stored_vec*>(to) = value; }

//! Adding this rounds a small number to an integer, which ends up in the lowest bits.
constexpr float no_fraction = 0x1.8p23F;

//! Subtracting zero keeps every bit, which adding it would not.
inline vec splat(float value) { return value - vec{}; }

//! These give `b` if it is NaN.
inline vec larger(vec a, vec b) { return a > b ? a : b; }
inline vec smaller(vec a, vec b) { return a < b ? a : b; }

inline double sum_of(vec value)
{
    double sum = 0;
    for (int i = 0; i < lanes; ++i)
        sum += value[i];
    return sum;
}

//! Calls visit(y, offset) for each vector of a tensor.
void each_vector(const view& of, auto visit)
{
    const ptrdiff_t length = ptrdiff_t{ of.shape.width } * of.pixel;
    for (int y = 0; y < of.shape.height; ++y)
        for (ptrdiff_t at = 0; at < length; at += lanes)
            visit(y, at);
}

//! Calls visit(y, x) for each place of a tensor.
void each_place(const view& of, auto visit)
{
    for (int y = 0; y < of.shape.height; ++y)
        for (int x = 0; x < of.shape.width; ++x)
            visit(y, x);
}

#ifdef __AVX512BF16__
inline vec add_pairs(vec sum, vec a, vec b)
{
    return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}
inline halves to_bfloat16(vec value) { return (halves)_mm512_cvtneps_pbh(value); }
#else
// What those instructions do, so that the tests can run their path on any processor.
inline vec add_pairs(vec sum, vec a, vec b)
{
    return sum + (vec)((bits)a << 16) * (vec)((bits)b << 16) +
           (vec)((bits)a & 0xffff0000) * (vec)((bits)b & 0xffff0000);
}
inline halves to_bfloat16(vec value)
{
    return __builtin_convertvector(((bits)value + 0x7fff + ((bits)value >> 16 & 1)) >> 16,
                                   halves);
}
#endif

//! Trained networks have dead channels, whose denormal numbers are slow on x86.
class flush_denormals
{
#ifdef __SSE2__
public:
    flush_denormals() { _mm_setcsr(d_before | 0x8040); }
    ~flush_denormals() { _mm_setcsr(d_before); }

private:
    unsigned d_before = _mm_getcsr();
#endif
};

} // namespace
} // namespace gr::amc::cpu
