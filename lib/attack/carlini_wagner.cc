// SPDX-License-Identifier: GPL-3.0-or-later
//
// Adam minimises |v|^2 + c max(margin, 0), where v is the perturbation over the frame's
// RMS. Samples have no natural range, so the budget takes the place of the published box.
#include "attack/problem.h"
#include "signal/dsp.h"

namespace gr::amc {
namespace {

constexpr int default_steps = 100;
constexpr double default_rate = 5e-3;

} // namespace

proposal carlini_wagner(const problem& given)
{
    const problem task = given.at_the_boundary();
    const attack_options& options = task.options;
    const int steps = options.steps.value_or(default_steps);
    const Tensor rms =
        length(task.frames) / std::sqrt(static_cast<double>(task.frames.size(1)));
    const ball bound{ task.budget.linf, task.budget.radius / rms };
    const Tensor behind = lead(task.logits, task.labels, task.target).abs();

    // On a flat boundary the least constant that succeeds is 2 margin / |gradient|^2.
    const Tensor slope =
        length(task.model.differentiate(task.frames, task.aim(), loss::margin)
                   .input.squeeze(1)) *
        rms;
    const Tensor has_gradient = slope > 0;
    Tensor constant = options.constant
                          ? *options.constant / rms.square()
                          : (8 * (behind + 0.1) / slope.square()).nan_to_num(1, 1, 1);
    Tensor too_small = at::zeros_like(rms), enough = at::full_like(rms, INFINITY);

    Tensor v = at::zeros_like(task.frames);
    least_found least(task, /*linf=*/false);
    for (int round = 0; round < options.rounds; ++round) {
        const Tensor mean = at::zeros_like(v), square = at::zeros_like(v);
        Tensor succeeded = at::zeros_like(has_gradient);
        for (int step = 0; step < steps; ++step) {
            const Tensor perturbation = v * per_frame(rms),
                         samples = task.frames + perturbation;
            auto [logits, input] =
                task.model.differentiate(samples, task.aim(), loss::margin);
            const Tensor fools = least.offer(perturbation, samples, logits);
            // A round starts where the last one ended, which says nothing of its
            // constant.
            if (2 * step >= steps - 1)
                succeeded |= fools;

            const Tensor pull = at::where(fools, 0, -task.direction() * constant * rms);
            const Tensor gradient =
                input.squeeze(1).nan_to_num_(0, 0, 0).mul_(per_frame(pull)).add_(v, 2);
            const double decay =
                0.05 + 0.95 * cosine_decay(static_cast<double>(step) / steps);
            at::_fused_adam_({ v }, { gradient }, { mean }, { square }, {},
                             { at::full({}, step + 1, v.options()) },
                             options.step_size.value_or(default_rate) * decay, 0.9, 0.999,
                             0, 1e-8, false, false);
            v = bound.project(v);
        }
        enough = at::where(succeeded, constant, enough);
        too_small = at::where(succeeded, too_small, constant);
        constant = at::where(enough.isinf(), 10 * constant, (too_small + enough) / 2)
                       .clamp_max(1e12);
    }
    return { least.perturbation, has_gradient, /*minimal=*/true };
}

} // namespace gr::amc
