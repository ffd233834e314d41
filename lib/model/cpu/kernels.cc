// SPDX-License-Identifier: GPL-3.0-or-later
//
// Compiled once for each instruction set, with AMC_KERNELS as its name.
#include "model/cpu/pointwise_kernel.h"
#include "model/cpu/sparse_kernel.h"
#include "model/cpu/winograd_kernel.h"

namespace gr::amc::cpu {
namespace {

void to_pairs(const view in, const view out)
{
    each_vector(in, [&](int y, ptrdiff_t at) {
        *reinterpret_cast<halves*>(out.at(y, 0) + at / 2) =
            to_bfloat16(load(in.at(y, 0) + at));
    });
}

//! The part of a pool's window that lies inside its input.
struct window {
    int top, bottom, left, right;

    window(const layer& pool, const shape& in, int y, int x)
        : top(y * pool.stride[0] - pool.padding[0]),
          bottom(top + pool.kernel[0]),
          left(x * pool.stride[1] - pool.padding[2]),
          right(left + pool.kernel[1])
    {
        top = top < 0 ? 0 : top, left = left < 0 ? 0 : left;
        bottom = bottom > in.height ? in.height : bottom,
        right = right > in.width ? in.width : right;
    }
};

void max_pool(const layer& pool, const view in, const view out)
{
    each_place(out, [&](int y, int x) {
        const window w(pool, in.shape, y, x);
        float* const to = out.at(y, x);
        const float* so_far = in.at(w.top, w.left);
        const bool single = w.bottom - w.top == 1 && w.right - w.left == 1;
        for (int i = w.top; i < w.bottom; ++i)
            for (int j = i == w.top && !single ? w.left + 1 : w.left; j < w.right;
                 ++j, so_far = to) {
                const float* const from = in.at(i, j);
                for (int c = 0; c < in.pixel; c += lanes)
                    store(to + c, larger(load(so_far + c), load(from + c)));
            }
    });
}

//! As in LibTorch, the first of equal maxima gets the gradient.
void max_pool_back(const layer& pool,
                   const view in,
                   const view out,
                   const view primal,
                   const view result)
{
    each_vector(out, [&](int y, ptrdiff_t at) { store(out.at(y, 0) + at, vec{}); });
    each_place(in, [&](int y, int x) {
        const window w(pool, out.shape, y, x);
        for (int c = 0; c < in.pixel; c += lanes) {
            const vec most = load(result.at(y, x) + c);
            vec unspent = load(in.at(y, x) + c);
            for (int i = w.top; i < w.bottom; ++i)
                for (int j = w.left; j < w.right; ++j) {
                    const vec spent = load(primal.at(i, j) + c) == most ? unspent : vec{};
                    store(out.at(i, j) + c, load(out.at(i, j) + c) + spent);
                    unspent -= spent;
                }
        }
    });
}

//! The mean of term(value) over all places, for the vector of channels from `c`.
vec average(const view& in, int c, auto term)
{
    vec sums[4] = {};
    for (int y = 0; y < in.shape.height; ++y) {
        int x = 0;
        for (; x + 4 <= in.shape.width; x += 4)
#pragma GCC unroll 4
            for (int i = 0; i < 4; ++i)
                sums[i] += term(load(in.at(y, x + i) + c));
        for (; x < in.shape.width; ++x)
            sums[0] += term(load(in.at(y, x) + c));
    }
    return (sums[0] + sums[1] + sums[2] + sums[3]) / static_cast<float>(in.shape.area());
}

vec mean_of(const view& in, int c)
{
    return average(in, c, [](vec x) { return x; });
}

void moment(const step& s, const view in, const view out)
{
    for (int c = 0; c < in.pixel; c += lanes) {
        vec value = mean_of(in, c);
        if (s.op == op::deviation) {
            value = average(in, c, [&](vec x) { return (x - value) * (x - value); });
            for (int i = 0; i < lanes; ++i)
                value[i] =
                    __builtin_sqrtf(value[i] + static_cast<float>(s.layer.epsilon));
        }
        store(out.data + c, value);
    }
}

void moment_back(
    const step& s, const view in, const view out, const view primal, const view result)
{
    const auto area = static_cast<float>(out.shape.area());
    if (s.op == op::mean) {
        each_place(out, [&](int y, int x) {
            for (int c = 0; c < out.pixel; c += lanes)
                store(out.at(y, x) + c, load(in.data + c) * (1 / area));
        });
        return;
    }
    for (int c = 0; c < out.pixel; c += lanes) {
        const vec mean = mean_of(primal, c),
                  slope = load(in.data + c) / (load(result.data + c) * area);
        each_place(out, [&](int y, int x) {
            store(out.at(y, x) + c, (load(primal.at(y, x) + c) - mean) * slope);
        });
    }
}

//! The sum of term(y, x, c) over a tensor's real channels. Short runs keep it accurate.
double total(const view& of, auto term)
{
    constexpr int run = 16;
    double sum = 0;
    for (int y = 0; y < of.shape.height; ++y)
        for (int first = 0; first < of.shape.width; first += run)
            for (int c = 0; c < of.shape.channels; c += lanes) {
                vec part = {};
                for (int x = first; x < first + run && x < of.shape.width; ++x)
                    part += term(y, x, c);
                for (int idle = of.shape.channels - c; idle < lanes; ++idle)
                    part[idle] = 0;
                sum += sum_of(part);
            }
    return sum;
}

float overall_mean(const view& of)
{
    return static_cast<float>(
        total(of, [&](int y, int x, int c) { return load(of.at(y, x) + c); }) /
        static_cast<double>(of.shape.size()));
}

void sign(const view in, const view out)
{
    const float mean = overall_mean(in);
    each_vector(in, [&](int y, ptrdiff_t at) {
        const vec x = load(in.at(y, 0) + at);
        store(out.at(y, 0) + at, x > mean ? splat(1) : x < mean ? splat(-1) : vec{});
    });
}

//! Through max(0, sqrt 2 - |z|), and then through the mean and deviation that made z.
void sign_back(const view in, const view out, const view primal)
{
    const auto count = static_cast<double>(primal.shape.size());
    const float mean = overall_mean(primal);
    const auto centred = [&](int y, int x, int c) {
        return load(primal.at(y, x) + c) - mean;
    };
    const double squares = total(
        primal, [&](int y, int x, int c) { return centred(y, x, c) * centred(y, x, c); });
    const auto gain =
        static_cast<float>(1 / __builtin_sqrt(squares / (count - 1) + 1e-30));
    const auto shift = static_cast<float>(
        total(out,
              [&](int y, int x, int c) {
                  const vec z = centred(y, x, c) * gain;
                  const vec slope =
                      load(in.at(y, x) + c) * larger(vec{}, 1.41421356F - magnitude(z));
                  store(out.at(y, x) + c, slope);
                  return slope;
              }) /
        count);
    const auto tilt = static_cast<float>(
        total(out, [&](int y, int x,
                       int c) { return load(out.at(y, x) + c) * centred(y, x, c); }) *
        gain * gain / (count - 1));
    each_vector(out, [&](int y, ptrdiff_t at) {
        float* const to = out.at(y, 0) + at;
        store(to, (load(to) - shift - tilt * (load(primal.at(y, 0) + at) - mean)) * gain);
    });
}

void run_step(const step& s, const view* views)
{
    const bool back = s.result != none;
    switch (s.op) {
    case op::dense:
        return run_linear<op::dense>(s, views);
    case op::winograd:
        return run_winograd(s, views);
    case op::sparse:
        return run_sparse(s, views);
    case op::depthwise:
        return run_linear<op::depthwise>(s, views);
    case op::pairs:
        if constexpr (has_pairs)
            run_linear<op::pairs>(s, views);
        return;
    case op::to_pairs:
        return to_pairs(views[s.in], views[s.out]);
    case op::max_pool:
        return back ? max_pool_back(s.layer, views[s.in], views[s.out], views[s.primal],
                                    views[s.result])
                    : max_pool(s.layer, views[s.in], views[s.out]);
    case op::mean:
    case op::deviation:
        return back ? moment_back(s, views[s.in], views[s.out], views[s.primal],
                                  views[s.result])
                    : moment(s, views[s.in], views[s.out]);
    case op::sign:
        return back ? sign_back(views[s.in], views[s.out], views[s.primal])
                    : sign(views[s.in], views[s.out]);
    case op::activate:
        return activate(s, views);
    case op::multiply:
        return multiply(views[back ? s.in : s.parts[0]],
                        views[s.parts[back ? 1 - s.part : 1]], views[s.out]);
    default:
        return run_scalar(s, views);
    }
}

void run(const std::vector<step>& steps, const view* views)
{
    [[maybe_unused]] const flush_denormals flushing;
    for (const step& s : steps)
        run_step(s, views);
}

double spin()
{
    constexpr int chains = 12, rounds = 1 << 18;
    static volatile float unknown = 1;
    const vec factor = splat(unknown);
    vec sums[chains];
    for (vec& sum : sums)
        sum = splat(unknown);
    for (int round = 0; round < rounds; ++round)
#pragma GCC unroll 12
        for (vec& sum : sums)
            sum = sum * factor + factor;
    vec all = {};
#pragma GCC unroll 12
    for (const vec sum : sums)
        all += sum;
    return all[0] > 0 ? 1.0 * lanes * chains * rounds : 0;
}

} // namespace

#define AMC_QUOTED(name) #name
#define AMC_DEFINE_KERNELS(name)                                                         \
    extern const kernel_set name##_kernels = { AMC_QUOTED(name), lanes, most_vectors,    \
                                               has_pairs,        run,   spin }
#define AMC_EXPANDED(macro, name) macro(name)
AMC_EXPANDED(AMC_DEFINE_KERNELS, AMC_KERNELS);

} // namespace gr::amc::cpu
