// SPDX-License-Identifier: GPL-3.0-or-later
//
// The least perturbation that we can find: the Golden Ratio Search's, and then less.
#include "attack/problem.h"
#include "signal/dsp.h"

#include <utility>

namespace gr::amc {
namespace {

struct sighting {
    Tensor fools, lead, step; //!< the step has norm 1, and leads towards the goal
};

//! The cross-entropy heeds every rival class. The margin, for `exact` steps, heeds one.
sighting
look(const problem& task, least_found& least, const Tensor& perturbation, bool exact)
{
    const Tensor samples = task.frames + perturbation;
    auto [logits, input] = task.model.differentiate(
        samples, task.aim(), exact ? loss::margin : loss::cross_entropy);
    const Tensor fools = least.offer(perturbation, samples, logits);
    return { fools, lead(logits, task.labels, task.target).nan_to_num(-INFINITY),
             task.budget.unit_step(input.squeeze(1)).mul_(task.direction()) };
}

/*!
 * Rony et al.'s decoupled direction and norm: the radius shrinks after a success and
 * grows after a failure. Steps are shares of the radius, so they suit any signal level.
 */
void decoupled_descent(const problem& task, least_found& least, Tensor current)
{
    const int steps = task.options.steps.value_or(100);
    Tensor radius = at::minimum(least.size, task.budget.radius);
    for (int i = 0; i < steps; ++i) {
        const sighting seen = look(task, least, current, 2 * i >= steps);
        const double left = cosine_decay(static_cast<double>(i) / steps);
        const double change = 0.002 + 0.05 * left;
        current.addcmul_(seen.step, per_frame(radius), 0.02 + 2 * left);
        radius = at::minimum(radius * at::where(seen.fools, 1 - change, 1 + change),
                             task.budget.radius);
        current *= per_frame((radius / length(current)).nan_to_num_(0, 0, 0));
    }
}

/*!
 * One run of Croce and Hein's APGD, which halves its step where it stops gaining. Each
 * success takes `shrink` off the radius at once, so that one run can pass many radii.
 */
void shrinking_apgd(const problem& task,
                    least_found& least,
                    Tensor current,
                    double shrink)
{
    const int steps = task.options.steps.value_or(40);
    const auto within_reach = [&] {
        return ball{ true, at::minimum(least.size * (1 - shrink), task.budget.radius) };
    };
    const auto share_of_steps = [&](double share) {
        return std::max(1, static_cast<int>(share * steps));
    };
    current = within_reach().project(current);
    Tensor previous = current, highest = current, highest_step = at::zeros_like(current);
    Tensor stride = at::full_like(least.size, 2);
    Tensor highest_lead = at::full_like(stride, -INFINITY), last_lead = highest_lead;
    Tensor rises = at::zeros_like(stride);
    for (int i = 0, window = share_of_steps(0.22), end = window; i < steps; ++i) {
        auto [fools, now, step] = look(task, least, current, 2 * i >= steps);
        const Tensor higher = (now > highest_lead) | fools;
        highest = at::where(per_frame(higher), current, highest);
        highest_step = at::where(per_frame(higher), step, highest_step);
        highest_lead = at::where(fools, -INFINITY, at::maximum(now, highest_lead));
        rises += (now > std::exchange(last_lead, now)) | fools;
        if (i + 1 == end) {
            const Tensor stalled = rises <= 0.75 * window;
            stride = at::where(stalled, stride / 2, stride);
            current = at::where(per_frame(stalled), highest, current);
            step = at::where(per_frame(stalled), highest_step, step);
            rises.zero_();
            end += window = std::max(window - share_of_steps(0.03), share_of_steps(0.06));
        }
        const ball reach = within_reach();
        const Tensor aimed =
            reach.project(current.addcmul(step, per_frame(stride * reach.radius)));
        const Tensor coasting = 2 * current - previous;
        previous = current;
        current = reach.project(i == 0 ? aimed : aimed.lerp(coasting, 0.25));
    }
}

} // namespace

proposal minimal(const problem& given)
{
    const proposal start = golden_ratio_search(given);
    const problem task = given.at_the_boundary();
    least_found least(task, task.budget.linf);
    Tensor logits = task.model.exact->logits(task.frames + start.perturbation);
    least.offer(start.perturbation, task.frames + start.perturbation, logits);
    if (!task.budget.linf) {
        // The search's class need not be the nearest, so one run starts afresh.
        decoupled_descent(task, least, at::zeros_like(task.frames));
        decoupled_descent(task, least, least.perturbation.clone());
    }
    for (int round = 0; task.budget.linf && round < task.options.rounds; ++round) {
        Tensor from = least.perturbation;
        if (round > 0) // a frame that still holds starts somewhere new each time
            from =
                at::where(per_frame(least.size.isinf()),
                          task.draw(round).sign() * per_frame(task.budget.radius), from);
        shrinking_apgd(task, least, from, 0.2 * std::pow(0.5, round));
    }
    return { least.perturbation, start.has_gradient, /*minimal=*/true };
}

} // namespace gr::amc
