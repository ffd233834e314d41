// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Only for kernels.cc: the curved activations, and products of two tensors.
#include "model/cpu/vectors.h"

#include <numbers>

namespace gr::amc::cpu {
namespace { // NOLINT(misc-anonymous-namespace-in-header)

//! e^x - 1 for x up to 0, as 2^n (e^r - 1) + (2^n - 1) with a Taylor series in r.
inline vec exp_less_one(vec x)
{
    x = larger(splat(-80), x);
    const vec shifted = x * std::numbers::log2e_v<float> + (no_fraction + 127);
    const vec r = x - (shifted - (no_fraction + 127)) * std::numbers::ln2_v<float>;
    vec series = splat(1);
#pragma GCC unroll 6
    for (int term = 7; term > 1; --term)
        series = 1 + series * (r * (1 / static_cast<float>(term)));
    const vec power = (vec)((bits)shifted << 23);
    return power * (series * r) + (power - 1);
}

inline vec magnitude(vec x) { return larger(x, -x); }

struct on_curve {
    vec value, slope;
};

inline on_curve tanh_at(vec x)
{
    const vec e = exp_less_one(-2 * magnitude(x)), size = -e / (2 + e);
    return { x < 0 ? -size : size, 1 - size * size };
}

//! Abramowitz and Stegun's formula 7.1.26, which is right to 1.5e-7.
inline on_curve erf_at(vec x)
{
    const vec t = 1 / (1 + 0.3275911F * magnitude(x)), bell = exp_less_one(-x * x) + 1;
    vec series = {};
#pragma GCC unroll 5
    for (const float term :
         { 1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F })
        series = (series + term) * t;
    const vec size = 1 - series * bell;
    return { x < 0 ? -size : size, 2 * std::numbers::inv_sqrtpi_v<float> * bell };
}

void activate(const step& s, const view* views)
{
    const view in = views[s.in], out = views[s.out];
    const auto follow = [&](auto curve) {
        if (s.result == none)
            return each_vector(out, [&](int y, ptrdiff_t at) {
                store(out.at(y, 0) + at, curve(load(in.at(y, 0) + at)).value);
            });
        const view primal = views[s.primal];
        each_vector(out, [&](int y, ptrdiff_t at) {
            store(out.at(y, 0) + at,
                  load(in.at(y, 0) + at) * curve(load(primal.at(y, 0) + at)).slope);
        });
    };
    const bool selu = s.layer.function == activation::selu;
    const float above = selu ? 1.0507009873554805F : 1;
    const float below =
        selu ? above * 1.6732632423543772F : static_cast<float>(s.layer.slope);
    switch (s.layer.function) {
    case activation::selu:
    case activation::elu:
        return follow([=](vec x) {
            const vec e = exp_less_one(smaller(vec{}, x));
            return on_curve{ x > 0 ? above * x : below * e,
                             x > 0 ? splat(above) : below * (e + 1) };
        });
    case activation::leaky_relu:
        return follow([=](vec x) {
            const vec slope = x > 0 ? splat(1) : splat(below);
            return on_curve{ x * slope, slope };
        });
    case activation::sigmoid:
        return follow([](vec x) {
            const auto [value, slope] = tanh_at(0.5F * x);
            return on_curve{ 0.5F + 0.5F * value, 0.25F * slope };
        });
    case activation::tanh:
        return follow([](vec x) { return tanh_at(x); });
    case activation::erf:
        return follow([](vec x) { return erf_at(x); });
    case activation::relu:
    case activation::hard_tanh:
        return; // they are clamps, which join a linear step
    }
}

//! A tensor of one place stands for all: it is repeated if read, and summed if written.
void multiply(view a, view b, view out)
{
    const shape whole = a.shape;
    const auto spread = [](view& v) {
        if (v.shape.area() == 1)
            v.row = v.pixel = 0;
    };
    const bool sums = out.shape != whole;
    for (int c = 0; sums && c < a.pixel; c += lanes)
        store(out.data + c, vec{});
    spread(b), spread(out);
    each_place(a, [&](int y, int x) {
        float* const to = out.at(y, x);
        for (int c = 0; c < a.pixel; c += lanes)
            store(to + c, load(a.at(y, x) + c) * load(b.at(y, x) + c) +
                              (sums ? load(to + c) : vec{}));
    });
}

} // namespace
} // namespace gr::amc::cpu
