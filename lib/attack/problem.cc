// SPDX-License-Identifier: GPL-3.0-or-later
#include "attack/problem.h"

#include "attack/options.h"
#include "base/parallel.h"
#include "signal/random.h"

namespace gr::amc {

namespace {

Tensor aimed_class(const Tensor& labels, int target)
{
    return (target < 0 ? labels : at::full_like(labels, target)).unsqueeze(1);
}

} // namespace

Tensor ball::unit_step(const Tensor& gradient) const
{
    if (linf)
        return gradient.sign(); // which is 0 for NaN
    return (gradient / per_frame(length(gradient))).nan_to_num_(0, 0, 0);
}

Tensor ball::project(const Tensor& perturbation) const
{
    if (linf)
        return at::minimum(perturbation, per_frame(radius))
            .clamp_min_(per_frame(-radius));
    const Tensor size = length(perturbation);
    return perturbation * per_frame(at::where(size > radius, radius / size, 1));
}

Tensor ball::full_length(int64_t frame_length) const
{
    return linf ? radius * std::sqrt(2.0 * static_cast<double>(frame_length)) : radius;
}

ball ball::less_rounding(const Tensor& frames) const
{
    return { linf, (radius * (1 - 1e-6) - norm(frames) * 0x1p-24).clamp_min(0) };
}

ball ball::around(const Tensor& frames, const attack_options& options)
{
    const bool linf = options.norm == "linf";
    if (options.budget)
        return { linf, at::full({ frames.size(0) }, *options.budget, frames.options()) };
    const double share =
        std::pow(10.0, options.budget_db.value_or(default_budget_db) / 20);
    const double values = 2.0 * static_cast<double>(frames.size(1));
    return { linf, length(frames) * (linf ? share / std::sqrt(values) : share) };
}

problem problem::at_the_boundary() const
{
    problem out = *this;
    out.model = model.for_close_calls();
    return out;
}

Tensor problem::aim() const { return aimed_class(labels, target); }

random_stream problem::random(int64_t number, int use) const
{
    // No stream has 2^40 frames, so uses stay apart.
    return { options.seed, stream::attack, number + (static_cast<uint64_t>(use) << 40) };
}

Tensor problem::draw(int use) const
{
    const Tensor out =
        at::empty(frames.sizes(), at::TensorOptions().pinned_memory(frames.is_cuda()));
    auto* const samples = static_cast<gr_complex*>(out.data_ptr());
    const int64_t each = frames.size(1);
    parallel_for(model.threads, count(), [&](int64_t i, int) {
        random(numbers[i], use)
            .gaussian({ samples + i * each, static_cast<size_t>(each) }, 2);
    });
    return out.to(frames.device(), /*non_blocking=*/true);
}

Tensor lead(const Tensor& logits, const Tensor& labels, int target)
{
    const Tensor own = aimed_class(labels, target);
    const Tensor behind =
        logits.scatter(1, own, -INFINITY).amax(1) - logits.gather(1, own).squeeze(1);
    return target < 0 ? behind : -behind;
}

least_found::least_found(const problem& task, bool linf)
    : perturbation(at::zeros_like(task.frames)),
      size(at::full_like(task.budget.radius, INFINITY)),
      d_task(task),
      d_linf(linf)
{
}

Tensor least_found::offer(const Tensor& tried, const Tensor& samples, Tensor& logits)
{
    const auto spare = [&](const Tensor& z) {
        return lead(z, d_task.labels, d_task.target) - clear_margin;
    };
    // Only a perturbation that could become the least needs a sure answer.
    const Tensor now = ball{ d_linf }.norm(tried), smaller = now < size;
    d_task.model.settle(samples, logits, [&](const Tensor& z) {
        return at::where(smaller, spare(z), INFINITY);
    });
    Tensor fools = spare(logits) > 0;
    const Tensor better = rows_where(fools & smaller);
    perturbation.index_copy_(0, better, tried.index_select(0, better));
    size.index_copy_(0, better, now.index_select(0, better));
    return fools;
}

} // namespace gr::amc
