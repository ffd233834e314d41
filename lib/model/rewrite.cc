// SPDX-License-Identifier: GPL-3.0-or-later
#include "model/rewrite.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::amc {
namespace {

void fold(const channel_affine& norm, layer& conv, array_map& weights)
{
    auto& filters = weights.at(conv.name + ".weight").values;
    const size_t channels = norm.scale.size(), each = filters.size() / channels;
    if (!std::exchange(conv.bias, true))
        weights[conv.name + ".bias"] = { { conv.shape.channels },
                                         std::vector<float>(channels) };
    auto& bias = weights.at(conv.name + ".bias").values;
    for (size_t i = 0; i < filters.size(); ++i)
        filters[i] *= norm.scale[i / each];
    for (size_t c = 0; c < channels; ++c)
        bias[c] = bias[c] * norm.scale[c] + norm.shift[c];
}

void drop_idle_rows(layer& conv, int input_height, array& filters)
{
    auto& [top, bottom, left, right] = conv.padding;
    const int travel = (conv.shape.height - 1) * conv.stride[0];
    const int first = std::max(0, top - travel),
              end = std::min(conv.kernel[0], top + input_height);
    if (first >= end || end - first == conv.kernel[0])
        return;
    std::vector<float> kept;
    for (size_t i = 0; i < filters.values.size(); ++i)
        if (const auto row = static_cast<int>(i / conv.kernel[1] % conv.kernel[0]);
            row >= first && row < end)
            kept.push_back(filters.values[i]);
    bottom = std::max(0, bottom - (conv.kernel[0] - end));
    top -= first;
    filters.shape[2] = conv.kernel[0] = end - first;
    filters.values = std::move(kept);
}

} // namespace

channel_affine as_affine(const layer& norm, const array_map& weights)
{
    const auto part = [&](const char* name) -> const std::vector<float>& {
        return weights.at(norm.name + name).values;
    };
    if (norm.kind == kind::affine)
        return { part(".scale"), part(".shift") };
    channel_affine out{ part(".weight"), part(".bias") };
    const auto &mean = part(".running_mean"), &variance = part(".running_var");
    for (size_t c = 0; c < out.scale.size(); ++c) {
        out.scale[c] *= 1 / std::sqrt(variance[c] + static_cast<float>(norm.epsilon));
        out.shift[c] -= mean[c] * out.scale[c];
    }
    return out;
}

network simplify(const network& net)
{
    network out = net;
    out.graph = graph(net.graph.frame_length());
    out.weights.clear();
    const auto readers = net.graph.readers();
    std::vector<node> moved(readers.size());
    std::vector<bool> folded(readers.size());
    for (node index = 1; index <= net.graph.last(); ++index) {
        layer l = net.graph[index];
        for (node& input : l.inputs)
            input = moved[input];
        if (folded[index] || l.kind == kind::dropout) {
            moved[index] = l.inputs[0];
            continue;
        }
        // Layers may share a name, and so weights; here each gets its own.
        const std::string name = std::to_string(index);
        for (const auto& spec : net.graph.weights(index))
            out.weights[name + spec.name.substr(l.name.size())] =
                net.weights.at(spec.name);
        l.name = name;
        if (l.kind == kind::conv && !l.binary) {
            drop_idle_rows(l, out.graph[l.inputs[0]].shape.height,
                           out.weights.at(name + ".weight"));
            const auto& next = readers[index];
            if (next.size() == 1 && (net.graph[next[0]].kind == kind::batch_norm ||
                                     net.graph[next[0]].kind == kind::affine)) {
                fold(as_affine(net.graph[next[0]], net.weights), l, out.weights);
                folded[next[0]] = true;
            }
        }
        moved[index] = out.graph.add(l);
    }
    return out;
}

} // namespace gr::amc
