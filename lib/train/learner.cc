// SPDX-License-Identifier: GPL-3.0-or-later
#include "train/learner.h"

#include "attack/problem.h"
#include "model/device.h"
#include "model/make_engine.h"
#include "model/torch_executor.h"

#include <torch/csrc/autograd/autograd.h>

namespace gr::amc {
namespace {

//! The orthogonal matrix nearest to `m`.
Tensor orthogonal(const Tensor& m)
{
    const auto [u, s, vh] = at::linalg_svd(m);
    return u.matmul(vh);
}

//! Turns a binary layer's filters towards the corners of the cube (Lin et al., RBNN).
void refit_rotations(const tensor_map& weights, const std::string& name)
{
    Tensor left = weights.at(name + ".R1").cpu(), right = weights.at(name + ".R2").cpu();
    const Tensor x = standardise(weights.at(name + ".weight").detach().cpu())
                         .reshape({ -1, left.size(0), right.size(0) });
    for (int round = 0; round < 3; ++round) {
        const Tensor signs = left.t().matmul(x).matmul(right).sign();
        left = orthogonal(x.matmul(right).matmul(signs.mT()).sum(0));
        right = orthogonal(x.mT().matmul(left).matmul(signs).sum(0));
    }
    weights.at(name + ".R1").copy_(left);
    weights.at(name + ".R2").copy_(right);
}

} // namespace

learner::learner(network net,
                 const array_map& optimiser,
                 const train_options& options,
                 plan schedule,
                 at::Device device,
                 int threads)
    : d_network(std::move(net)),
      d_options(options),
      d_plan(std::move(schedule)),
      d_type(device.is_cuda() && !d_network.graph.is_binary() ? at::kBFloat16
                                                              : at::kFloat),
      d_threads(threads)
{
    // Trained weights are views of one array, so an update is a few long operations.
    std::map<std::string, Tensor> trained;
    for (const auto& spec : d_network.graph.weights())
        (spec.trained ? trained : d_weights)[spec.name] =
            to_tensor(d_network.weights.at(spec.name), device);
    std::vector<Tensor> parts;
    for (const auto& [name, values] : trained)
        parts.push_back(values.flatten());
    d_flat = at::cat(parts);
    tensor_map frozen = d_weights;
    int64_t offset = 0;
    for (const auto& [name, values] : trained) {
        frozen[name] = d_flat.narrow(0, offset, values.numel()).view(values.sizes());
        d_trained.push_back(d_weights[name] = frozen[name].detach().requires_grad_());
        offset += values.numel();
    }
    const auto restore = [&](const char* name) {
        return optimiser.empty() ? at::zeros_like(d_flat)
                                 : to_tensor(optimiser.at(name), device).view_as(d_flat);
    };
    d_mean = restore("optimiser.mean");
    d_square = restore("optimiser.square");

    if (device.is_cuda() || d_network.graph.scripted() != nullptr)
        d_inference =
            std::make_shared<torch_executor>(d_network, frozen, device, d_type, threads);
    d_options.attack.seed = options.seed;
    d_options.attack.as_published = true;
}

Tensor learner::perturb(int64_t number,
                        int64_t first,
                        const Tensor& frames,
                        const Tensor& labels) const
{
    const auto in_batch =
        std::llround(d_options.adversarial_share * static_cast<double>(d_plan.batch));
    std::vector<int64_t> numbers;
    for (int64_t row = first; row < in_batch; row += d_parts)
        numbers.push_back(number * d_plan.batch + row);
    const int64_t count = std::ssize(numbers);
    if (d_options.adversarial.empty() || count == 0)
        return frames;
    const Tensor chosen = frames.narrow(0, 0, count);
    ball budget = ball::around(chosen, d_options.attack);
    // A network that meets the whole budget before it has learnt anything may never
    // start.
    if (!d_plan.sgd)
        budget.radius *= std::min(1.0, 5.0 * static_cast<double>(number + 1) /
                                           static_cast<double>(d_plan.steps));
    // On a CPU, compiling the present weights costs less than one pass through LibTorch.
    const auto now = d_inference
                         ? d_inference
                         : make_tuned(save_network(), /*rounds=*/false, d_threads);
    const problem task{ { now, now, 0, frames.device(), d_threads },
                        d_options.attack,
                        chosen,
                        {},
                        labels.narrow(0, 0, count),
                        -1,
                        budget,
                        numbers };
    const proposal found = d_options.adversarial == "pgd" ? pgd(task) : fgsm(task);
    return at::cat({ chosen + found.perturbation, frames.slice(0, count) });
}

void learner::update(int64_t number, Tensor gradient)
{
    const double rate = d_plan.rate(number);
    if (d_plan.sgd) {
        d_flat.sub_(d_mean.mul_(0.9).add_(gradient.add_(d_flat, d_plan.weight_decay)),
                    rate);
        return;
    }
    at::_fused_adamw_({ d_flat }, { gradient }, { d_mean }, { d_square }, {},
                      { at::full({}, number + 1, d_flat.options()) }, rate, 0.9, 0.99,
                      d_plan.weight_decay, 1e-8, false, false);
}

learner::lesson
learner::study(const Tensor& frames, const Tensor& labels, training_state& state) const
{
    const torch_scope scope(d_threads, /*gradients=*/true);
    const Tensor logits = forward(d_network, d_weights, frames, d_type,
                                  d_plan.keeps_statistics ? nullptr : &state);
    const Tensor loss = at::cross_entropy_loss(logits, labels);
    auto slopes = torch::autograd::grad({ loss }, d_trained, {}, {},
                                        /*create_graph=*/false, /*allow_unused=*/true);
    for (size_t i = 0; i < slopes.size(); ++i)
        slopes[i] =
            (slopes[i].defined() ? slopes[i] : at::zeros_like(d_trained[i])).flatten();
    return { at::cat(slopes),
             at::stack(
                 { loss.detach(), (logits.argmax(1) == labels).mean(at::kFloat) }) };
}

learner::lesson
learner::study_in_parts(int64_t number, const Tensor& frames, const Tensor& labels) const
{
    training_state state{ static_cast<double>(d_plan.epoch(number)) /
                              static_cast<double>(d_plan.epochs),
                          // The first batches count for more, or a short run would keep
                          // the initial statistics.
                          std::max(0.1, 1 / static_cast<double>(number + 1)),
                          random_stream(d_options.seed, stream::dropout, number) };
    const auto study_part = [&](int64_t first) {
        const Tensor x = frames.slice(0, first, {}, d_parts).contiguous(),
                     y = labels.slice(0, first, {}, d_parts).contiguous();
        return study(perturb(number, first, x, y), y, state);
    };
    lesson mean = study_part(0);
    for (int64_t first = 1; first < d_parts; ++first) {
        const lesson part = study_part(first);
        mean.gradient.lerp_(part.gradient, 1 / static_cast<double>(first + 1));
        mean.score.lerp_(part.score, 1 / static_cast<double>(first + 1));
    }
    return mean;
}

Tensor learner::step(int64_t number, const Tensor& frames, const Tensor& labels)
{
    const torch_scope scope(d_threads, /*gradients=*/false);
    if (number == 0 || d_plan.epoch(number) != d_plan.epoch(number - 1))
        for (const layer& l : d_network.graph.layers())
            if (l.binary)
                refit_rotations(d_weights, l.name);
    lesson learnt;
    while (!learnt.gradient.defined()) {
        try {
            learnt = study_in_parts(number, frames, labels);
        } catch (const std::exception& error) {
            // Batch norm needs two frames.
            if (!is_out_of_memory(error) || 4 * d_parts > d_plan.batch)
                throw;
            d_parts *= 2;
        }
    }
    update(number, learnt.gradient);
    return learnt.score;
}

network learner::save_network() const
{
    network out = d_network;
    for (const auto& [name, values] : d_weights)
        out.weights[name] = to_array(values);
    return out;
}

array_map learner::save_optimiser() const
{
    return { { "optimiser.mean", to_array(d_mean) },
             { "optimiser.square", to_array(d_square) } };
}

} // namespace gr::amc
