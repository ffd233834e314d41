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

Tensor problem::aim() const { return aimed_class(labels, target); }

Tensor problem::draw() const
{
    const Tensor out =
        at::empty(frames.sizes(), at::TensorOptions().pinned_memory(frames.is_cuda()));
    auto* const samples = static_cast<gr_complex*>(out.data_ptr());
    const int64_t each = frames.size(1);
    parallel_for(model.threads, count(), [&](int64_t i, int) {
        random_stream(options.seed, stream::attack, numbers[i])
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

} // namespace gr::amc
