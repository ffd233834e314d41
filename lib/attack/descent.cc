// SPDX-License-Identifier: GPL-3.0-or-later
//
// The fast gradient sign method, and projected gradient descent, which repeats it.
#include "attack/problem.h"

#include <numbers>

namespace gr::amc {
namespace {

constexpr int default_steps = 10;

struct uphill {
    Tensor logits, step, has_gradient;
};

uphill look(const problem& task, const Tensor& samples)
{
    const auto [logits, input] =
        task.model.differentiate(samples, task.aim(), task.climbed);
    const Tensor step = task.budget.unit_step(input.squeeze(1));
    return { logits, step, peak(step) > 0 };
}

Tensor random_start(const problem& task)
{
    const Tensor uniform = (task.draw() / std::numbers::sqrt2).erf_();
    return task.budget.project(uniform * per_frame(task.budget.radius));
}

} // namespace

proposal fgsm(const problem& task)
{
    const uphill seen = look(task, task.frames);
    return { seen.step * per_frame(task.direction() * task.budget.radius),
             seen.has_gradient };
}

proposal pgd(const problem& task)
{
    const attack_options& options = task.options;
    if (!options.through.empty())
        return pgd_through_channel(task);
    const int steps = options.steps.value_or(default_steps);
    // By default the steps can cross the whole ball, with some to spare.
    const Tensor stride = per_frame(
        task.direction() * (options.step_size
                                ? at::full_like(task.budget.radius, *options.step_size)
                                : task.budget.radius * (2.5 / steps)));
    Tensor current =
        options.random_start ? random_start(task) : at::zeros_like(task.frames);
    Tensor best = current.clone();
    Tensor best_lead = at::full_like(task.budget.radius, -INFINITY);
    Tensor has_gradient = at::zeros_like(best_lead, at::kBool);
    const auto keep_if_best = [&](const Tensor& logits) {
        const Tensor now = lead(logits, task.labels, task.target);
        const Tensor better = rows_where(now > best_lead);
        best.index_copy_(0, better, current.index_select(0, better));
        best_lead = at::fmax(best_lead, now);
    };
    for (int i = 0; i < steps; ++i) {
        const uphill seen = look(task, task.frames + current);
        if (!options.as_published)
            keep_if_best(seen.logits);
        has_gradient |= seen.has_gradient;
        current = task.budget.project(current.addcmul_(seen.step, stride));
    }
    if (options.as_published)
        return { current, has_gradient };
    keep_if_best(task.model.fast->logits(task.frames + current));
    return { best, has_gradient };
}

} // namespace gr::amc
