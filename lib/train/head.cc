// SPDX-License-Identifier: GPL-3.0-or-later
#include "train/head.h"

#include <algorithm>

namespace gr::amc {
namespace {

//! The dense layer whose outputs are the logits, or 0.
node last_dense(const graph& layers)
{
    node at = layers.last();
    while (layers[at].kind == kind::dropout || layers[at].kind == kind::reshape) {
        if (layers[at].inputs[0] != at - 1)
            return 0;
        --at;
    }
    const layer& found = layers[at];
    const auto namesakes = std::ranges::count(layers.layers(), found.name, &layer::name);
    return found.kind == kind::conv && found.shape.area() == 1 && found.groups == 1 &&
                   !found.binary && namesakes == 1
               ? at
               : 0;
}

//! Adds a dense layer that passes the logits on as they are.
node add_identity(network& net)
{
    const int count = net.graph.class_count();
    std::string name = "classes";
    while (net.weights.contains(name + ".weight"))
        name += "_";
    array& weight = net.weights[name + ".weight"];
    weight = { { count, count, 1, 1 }, std::vector<float>(int64_t{ count } * count) };
    for (int64_t i = 0; i < count; ++i)
        weight.values[i * count + i] = 1;
    net.weights[name + ".bias"] = { { count }, std::vector<float>(count) };
    return net.graph.add({ .kind = kind::conv,
                           .inputs = { net.graph.last() },
                           .name = name,
                           .shape = { count, 1, 1 },
                           .bias = true });
}

void mix_rows(array& rows, const std::vector<std::vector<double>>& shares)
{
    const size_t width = rows.values.size() / rows.shape[0];
    std::vector<float> mixed(shares.size() * width);
    for (size_t to = 0; to < shares.size(); ++to)
        for (size_t from = 0; from < shares[to].size(); ++from)
            for (size_t i = 0; i < width && shares[to][from] != 0; ++i)
                mixed[to * width + i] +=
                    static_cast<float>(shares[to][from]) * rows.values[from * width + i];
    rows.shape[0] = std::ssize(shares);
    rows.values = std::move(mixed);
}

} // namespace

void replace_classes(network& net,
                     const std::vector<std::string>& labels,
                     const std::vector<std::vector<double>>& shares)
{
    node dense = last_dense(net.graph);
    if (dense == 0)
        dense = add_identity(net);
    for (const auto& spec : net.graph.weights(dense))
        mix_rows(net.weights.at(spec.name), shares);

    graph rebuilt(net.graph.frame_length());
    for (node index = 1; index <= net.graph.last(); ++index) {
        layer copy = net.graph[index];
        if (index >= dense)
            copy.shape = { static_cast<int>(labels.size()), 1, 1 };
        rebuilt.add(copy);
    }
    net.graph = rebuilt;
    net.labels = labels;
}

} // namespace gr::amc
