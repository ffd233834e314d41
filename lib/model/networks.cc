// SPDX-License-Identifier: GPL-3.0-or-later
//
// The paper's networks are its authors' ports, which differ from the originals. Their
// layers have the names that the authors' checkpoints use. No expression here adds layers
// in two of its arguments: C++ would leave the order of the layers open.
#include "model/networks.h"

#include "base/error.h"
#include "model/builder.h"

namespace gr::amc {
namespace {

constexpr extent halve = { 1, 2 };

flow conv(flow in,
          const std::string& name,
          int channels,
          int kernel,
          const conv_options& options = {})
{
    return in.conv(name, channels, { 1, kernel }, options).norm(name + "_norm");
}

//! For the tuner's frames: the stem gives one column for each symbol.
void field(flow x, int classes)
{
    const auto stem = [&](const std::string& name, int channels, int reach) {
        return conv(x, name, channels, 4 + 2 * reach,
                    { .stride = { 1, 4 }, .padding = borders{ 0, 0, reach, reach } });
    };
    // Products of two filters' outputs give power and frequency, whatever the phase.
    const flow linear = stem("stem", 24, 8).relu(), left = stem("left", 24, 8);
    x = conv(linear.concat({ left * stem("right", 24, 4) }), "mix", 48, 1).relu();
    const flow symbols = conv(x, "symbols", 32, 1).relu().mean();
    std::vector<flow> slower;
    for (int level = 1; level <= 2; ++level) {
        const int channels = 48 + 16 * level;
        x = conv(x, text("down", level), channels, 4,
                 { .stride = { 1, 4 }, .padding = borders{} })
                .relu();
        x = x + conv(x, text("unit", level), channels, 3).relu();
        slower.push_back(x.mean());
        slower.push_back(x.deviation());
    }
    symbols.concat(slower)
        .dense("hidden", 192, false)
        .norm("hidden_norm")
        .relu()
        .dense("output", classes);
}

void small(flow x, int classes)
{
    x = conv(x, "stem", 48, 32, { .stride = { 1, 8 }, .padding = borders{ 0, 0, 16, 8 } })
            .relu();
    for (int unit = 1; unit <= 3; ++unit) {
        if (unit > 1)
            x = conv(x, text("down", unit), 96, 2,
                     { .stride = halve, .padding = borders{} })
                    .relu();
        const int channels = x.shape().channels;
        const flow inner =
            conv(x, text("unit", unit, "a"), channels, unit == 2 ? 1 : 3).relu();
        x = (x + conv(inner, text("unit", unit, "b"), channels, 1)).relu();
    }
    const flow mean = x.mean();
    mean.concat({ x.deviation() })
        .dense("hidden", 128, false)
        .norm("hidden_norm")
        .relu()
        .dense("output", classes);
}

void lightweight(flow x, int classes)
{
    const conv_options tall = { .padding = borders{ 3, 3, 1, 1 } };
    x = x.as_image()
            .conv("conv1", 16, { 3, 3 }, tall)
            .norm("bn1")
            .relu()
            .mean_pool({ 3, 2 }, { 3, 2 });
    x = x.conv("conv2", 32, { 3, 3 }, tall)
            .norm("bn2")
            .relu()
            .mean_pool({ 2, 2 }, { 2, 2 });
    for (int block = 1; block <= 3; ++block) {
        const auto conv = [block](flow in, int index, int channels, extent kernel) {
            return in.conv(text("block", block, "_c", index), channels, kernel)
                .norm(text("bn_b", block, "c", index))
                .relu();
        };
        const int wide = 16 << block, narrow = wide / 4;
        x = conv(x, 1, wide, { 1, 1 });
        x = x + conv(conv(conv(x, 2, narrow, { 3, 1 }), 3, narrow, { 1, 3 }), 4, wide,
                     { 1, 1 });
    }
    x.mean().dense("linear1", classes);
}

void mcnet(flow x, int classes)
{
    constexpr borders sides = { 0, 0, 1, 1 };
    const auto pool = [&](flow in) { return in.max_pool({ 1, 3 }, halve, sides); };
    const auto m_block = [&](flow in, int index) {
        const int step = index % 2 + 1, width = index == 10 ? 2 : 1;
        const auto conv = [&](int part, int channels, extent kernel, int stride) {
            return in
                .conv(text("m_block", index, ".conv", part), channels, kernel,
                      { .stride = { 1, stride }, .bias = true })
                .relu();
        };
        in = conv(1, 32, { 1, 1 }, 1);
        flow rows = conv(2, 48 * width, { 3, 1 }, 1);
        rows = step == 2 ? pool(rows) : rows;
        return rows.concat(
            { conv(3, 48 * width, { 1, 3 }, step), conv(4, 32 * width, { 1, 1 }, step) });
    };
    x = pool(x.as_image().conv("conv1", 64, { 3, 7 }, { .stride = halve }).relu());
    const flow rows =
        x.conv("pre_conv1", 32, { 3, 1 }).relu().mean_pool({ 1, 3 }, halve, sides);
    x = rows.concat({ x.conv("pre_conv2", 32, { 1, 3 }, { .stride = halve }).relu() });
    const flow jump =
        pool(x.conv("jump_conv1x1", 128, { 1, 1 }, { .stride = halve }).relu());
    x = jump + m_block(pool(x), 1);
    for (int index = 2; index <= 9; ++index) {
        const flow skip =
            index % 2 == 0 ? x : x.pad({ 0, 0, 1, 0 }).max_pool({ 2, 2 }, halve);
        x = skip + m_block(x, index);
    }
    x.concat({ m_block(x, 10) }).mean().dense("linear1", classes).dropout(0.5);
}

void hard_tanh_resnet(flow x, int classes, bool binary)
{
    x = x.as_image().conv("conv1", 32, { 3, 3 }).norm("bn1");
    for (int stage = 1; stage <= 4; ++stage) {
        for (int index = 0; index < 2; ++index) {
            const std::string block = text("layer", stage, ".", index, ".");
            const int channels = stage == 1 ? 32 : 8 << stage;
            const bool shrinks = stage > 1 && index == 0;
            const conv_options first = { .stride =
                                             shrinks ? extent{ 2, 2 } : extent{ 1, 1 },
                                         .binary = binary };
            const auto kernel = [](flow in) {
                return extent{ in.shape().height > 1 ? 3 : 1, 3 };
            };
            const flow skip =
                shrinks ? x.conv(block + "shortcut.0", channels, { 1, 1 }, first)
                              .norm(block + "shortcut.1")
                        : x;
            x = x.conv(block + "conv1", channels, kernel(x), first)
                    .norm(block + "bn1")
                    .hard_tanh();
            x = x.conv(block + "conv2", channels, kernel(x), { .binary = binary })
                    .norm(block + "bn2");
            x = (skip + x).hard_tanh();
        }
    }
    x.mean().norm("bn2").dense("linear", classes);
}

void rmlresnet(flow x, int classes)
{
    const conv_options below = { .padding = borders{ 0, 1, 1, 1 } };
    x = x.as_image();
    for (int stack = 1; stack <= 6; ++stack) {
        x = x.conv(text("conv", stack), 32, { 1, 1 });
        for (int index = 0; index < 2; ++index) {
            const std::string unit = text("layer", stack, ".", index, ".");
            const flow inner = x.conv(unit + "conv1", 32, { 2, 3 }, below).relu();
            x = (x + inner.conv(unit + "conv2", 32, { 2, 3 }, below)).relu();
        }
        x = x.max_pool({ x.shape().height, 2 }, halve);
    }
    x.dense("linear1", 128).selu().dense("linear2", 128).selu().dense("linear3", classes);
}

//! O'Shea's VGG, as in Xilinx's RadioML challenge.
void vgg10(flow x, int classes)
{
    for (int i = 1; i <= 7; ++i)
        x = x.conv(text("conv", i), 64, { 1, 3 })
                .norm(text("bn", i))
                .relu()
                .max_pool(halve, halve);
    for (int i = 1; i <= 2; ++i)
        x = x.dense(text("dense", i), 128, false).norm(text("dense_bn", i)).relu();
    x.dense("output", classes);
}

//! Depthwise and pointwise convolutions, from the same challenge.
void bacalhaunet(flow x, int classes)
{
    constexpr std::array kernels = { 27, 21, 15, 9, 9 };
    for (int i = 0; i < 5; ++i) {
        const int channels = x.shape().channels, stride = 2 - i % 2;
        const flow y = x.conv(text("depth", i), channels, { 1, kernels[i] },
                              { .stride = { 1, stride }, .groups = channels })
                           .norm(text("depth_bn", i))
                           .relu()
                           .conv(text("point", i), i < 2 ? 24 : 48, { 1, 1 })
                           .norm(text("point_bn", i))
                           .relu();
        x = stride == 1 ? x + y : y;
    }
    x.max_pool({ 1, x.shape().width }, { 1, 1 }).dense("output", classes);
}

struct definition {
    const char* name;
    void (*build)(flow, int);
};

constexpr definition definitions[] = {
    { "small", small },
    { "field", field },
    { "lightweight", lightweight },
    { "mcnet", mcnet },
    { "lresnet", [](flow x, int classes) { hard_tanh_resnet(x, classes, false); } },
    { "rblresnet", [](flow x, int classes) { hard_tanh_resnet(x, classes, true); } },
    { "rmlresnet", rmlresnet },
    { "vgg10", vgg10 },
    { "bacalhaunet", bacalhaunet },
};

} // namespace

std::vector<std::string> network_names()
{
    std::vector<std::string> names;
    for (const auto& entry : definitions)
        names.emplace_back(entry.name);
    return names;
}

network make_network(const std::string& name, const profile& signals, uint64_t seed)
{
    network out;
    out.graph = graph(signals.frame_length);
    definitions[choose("network", name, network_names())].build(
        flow(out.graph), static_cast<int>(signals.labels.size()));
    out.labels = signals.labels;
    // Published networks see every frame divided by one number, so level matters to them.
    out.normalisation = name == "small" || name == "field"
                            ? normalisation{ .by_rms = true }
                            : normalisation{ .deviation = signals.deviation };
    out.samples_per_symbol = signals.samples_per_symbol;
    out.profile = signals.name;
    out.tuned = signals.tuned;
    out.weights = initial_weights(out.graph, seed);
    return out;
}

} // namespace gr::amc
