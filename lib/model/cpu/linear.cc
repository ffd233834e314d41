// SPDX-License-Identifier: GPL-3.0-or-later
#include "model/cpu/linear.h"

#include "model/cpu/winograd.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace gr::amc::cpu {
namespace {

int floor_divide(int a, int b) { return a / b - (a % b < 0 ? 1 : 0); }

float pair_of(float first, float second)
{
    const auto rounded = [](float value) {
        const auto bits = std::bit_cast<uint32_t>(value);
        return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    };
    return std::bit_cast<float>(rounded(first) | rounded(second) << 16);
}

struct packer {
    const linear_map& map;
    bool transposed;
    tensor_layout in, out;
    cpu::op op;
    const kernel_set& kernels;
    //! With one column a stride has no meaning. This one gives each tap a sweep to
    //! itself.
    int stride = transposed && in.shape.width == 1 ? out.shape.width : map.stride[1];

    std::vector<std::vector<row_tap>> rows() const
    {
        std::vector<std::vector<row_tap>> taps(out.shape.height);
        const int heights[] = { in.shape.height, out.shape.height };
        for (int y = 0; y < heights[transposed ? 0 : 1]; ++y)
            for (int k = 0; k < map.kernel[0]; ++k) {
                const int source = y * map.stride[0] + k - map.padding[0];
                if (source >= 0 && source < heights[transposed ? 1 : 0])
                    taps[transposed ? source : y].push_back(
                        { transposed ? y : source, k });
            }
        return taps;
    }

    //! The weight from an input column and channel to float `n` of a sweep's first
    //! output.
    float weight(const sweep& pass, int kernel_row, int column, int channel, int n) const
    {
        const int to = n % out.pixel, place = pass.out_column + n / out.pixel;
        const int k = map.padding[2] + (transposed ? place - column * stride : column);
        if (k < 0 || k >= map.kernel[1] || to >= out.shape.channels ||
            channel >= in.shape.channels)
            return 0;
        if (!transposed)
            return map.weight(to, channel, kernel_row, k);
        return map.weight(channel, to, kernel_row, k) *
               (map.scale.empty() ? 1 : map.scale[channel]);
    }

    //! Reads input columns `first` to `last`, less those that only ever meet padding.
    sweep pack(sweep pass, int first, int last) const
    {
        pass.in_column = std::max(first, -(pass.count - 1) * pass.in_step);
        pass.taps = std::max(0, std::min(last, in.shape.width - 1) - pass.in_column + 1);
        const int tiled = op == op::winograd ? winograd::taps : 1;
        const int points = op == op::winograd ? winograd::points : 1;
        const int runs = (pass.taps + tiled - 1) / tiled;
        const int depth = op == op::depthwise ? 1
                          : op == op::pairs   ? in.pixel / 2
                                              : in.pixel;
        for (int block = 0, end = 0; block < pass.width; block = end) {
            const int left = (pass.width - block) / kernels.lanes;
            end =
                block +
                kernels.lanes *
                    (op == op::sparse ? left : block_vectors(left, kernels.most_vectors));
            for (int point = 0; point < points; ++point)
                for (int row = 0; row < map.kernel[0]; ++row)
                    for (int k = 0; k < runs * depth; ++k)
                        for (int n = block; n < end; ++n)
                            pass.weights.push_back(
                                packed(pass, point, row,
                                       pass.in_column + k / depth * tiled, k % depth, n));
        }
        pass.taps = runs * tiled;
        return pass;
    }

    //! What the op multiplies float `i` of an input column by.
    float packed(const sweep& pass, int point, int row, int column, int i, int n) const
    {
        const auto from = [&](int channel, int tap = 0) {
            return weight(pass, row, column + tap, channel, n);
        };
        if (op == op::pairs)
            return pair_of(from(2 * i), from(2 * i + 1));
        if (op != op::winograd)
            return from(op == op::depthwise ? n : i);
        const auto terms = winograd::filter_terms(point);
        return static_cast<float>(terms[0] * from(i) + terms[1] * from(i, 1) +
                                  terms[2] * from(i, 2));
    }

    std::vector<sweep> sweeps() const
    {
        const int left = map.padding[2], width = out.shape.width;
        if (!transposed)
            return { pack(
                { .out_step = 1, .in_step = stride, .count = width, .width = out.pixel },
                -left, map.kernel[1] - 1 - left) };
        // Each phase of the stride has its own taps. A packed output fills its vectors
        // with several columns at once.
        const int group =
            out.packed
                ? std::lcm(stride, kernels.lanes / std::gcd(kernels.lanes, out.pixel))
                : 1;
        const int period = std::max(group, stride);
        std::vector<sweep> all;
        for (int phase = 0; phase < std::min(period, width); phase += group)
            all.push_back(pack({ .out_column = phase,
                                 .out_step = period,
                                 .in_step = period / stride,
                                 .count = (width - phase + period - 1) / period,
                                 .width = group * out.pixel },
                               -floor_divide(map.kernel[1] - 1 - left - phase, stride),
                               floor_divide(phase + group - 1 + left, stride)));
        return all;
    }
};

op choose_op(const linear_map& map,
             bool transposed,
             const tensor_layout& in,
             const tensor_layout& out,
             bool may_round)
{
    // Samples need more than 8 bits, and have too few channels for the other ops.
    if (in.packed || out.packed)
        return op::dense;
    if (map.depthwise)
        return op::depthwise;
    if ((transposed ? in : out).shape.width == 1)
        return op::sparse;
    if (may_round && out.pixel * map.kernel[1] >= 32)
        return op::pairs;
    // Fewer channels or columns would not repay the transforms.
    const int least = std::min(
        { in.shape.channels, out.shape.channels, in.shape.width, out.shape.width });
    return map.stride[1] == 1 && map.kernel[1] >= winograd::taps && least >= 16
               ? op::winograd
               : op::dense;
}

void widen_margin(program& owner, tensor t, int columns)
{
    if (t != none)
        owner.tensors[t].margin = std::max(owner.tensors[t].margin, columns);
}

} // namespace

void append_linear(program& owner,
                   std::vector<step>& steps,
                   const linear_map& map,
                   bool transposed,
                   step wiring)
{
    const tensor_layout in = owner.tensors[wiring.in], out = owner.tensors[wiring.out];
    wiring.op = choose_op(map, transposed, in, out, owner.rounds);
    if (wiring.op == op::pairs) {
        owner.tensors.push_back(
            { { in.pixel / 2, in.shape.height, in.shape.width }, in.pixel / 2 });
        steps.push_back({ .op = op::to_pairs,
                          .in = wiring.in,
                          .out = static_cast<tensor>(owner.tensors.size() - 1) });
        wiring.in = steps.back().out;
    }

    const packer packing{ map, transposed, in, out, wiring.op, *owner.kernels };
    wiring.rows = packing.rows();
    wiring.kernel_rows = map.kernel[0];
    wiring.sweeps = packing.sweeps();
    if (wiring.op == op::winograd) {
        wiring.whole = map.whole && !transposed;
        wiring.scratch =
            owner.add_tensor({ wiring.sweeps[0].taps / winograd::taps * in.pixel,
                               in.shape.height, winograd::points * winograd::stretch });
    }
    if (!transposed && !map.scale.empty()) {
        (wiring.scale = map.scale).resize(out.pixel);
        (wiring.bias = map.bias).resize(out.pixel);
    }
    for (const sweep& pass : wiring.sweeps) {
        const int read = pass.in_column + (pass.count - 1) * pass.in_step + pass.taps +
                         (wiring.op == op::winograd ? winograd::outputs - 1 : 0);
        const int written =
            pass.out_column + (pass.count - 1) * pass.out_step + pass.width / out.pixel;
        widen_margin(owner, wiring.in, std::max(-pass.in_column, read - in.shape.width));
        widen_margin(owner, wiring.out, written - out.shape.width);
        widen_margin(owner, wiring.addend, written - out.shape.width);
    }
    steps.push_back(std::move(wiring));
}

} // namespace gr::amc::cpu
