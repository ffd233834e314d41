// SPDX-License-Identifier: GPL-3.0-or-later
//
// Descent on what a perturbation does on average, over draws of a channel (Athalye et
// al.'s expectation over transformation), and for a universal one over frames too.
#include "attack/link.h"
#include "attack/problem.h"
#include "signal/dsp.h"

#include <gnuradio/amc/channel_options.h>

#include <numbers>

namespace gr::amc {
namespace {

//! A route for each frame, with fading that is constant over the frame.
class carried
{
public:
    void add(const route& way, gr_complex fading)
    {
        d_delays.push_back(way.delay);
        d_offsets.push_back(static_cast<float>(2 * std::numbers::pi * way.offset));
        d_gains.push_back(fading *
                          gr_complex(std::polar(1.0, 2 * std::numbers::pi * way.turns)));
    }

    Tensor forward(const Tensor& frames) const
    {
        return at::view_as_real(roll(at::view_as_complex(frames), -1) * gains(frames));
    }

    //! Takes a gradient by what arrives to one by what was sent.
    Tensor backward(const Tensor& gradient) const
    {
        return at::view_as_real(
            roll(at::view_as_complex(gradient) * gains(gradient).conj(), 1));
    }

private:
    Tensor roll(const Tensor& samples, int direction) const
    {
        const int64_t count = samples.size(1);
        std::vector<int64_t> starts;
        for (const int delay : d_delays)
            starts.push_back((count + int64_t{ direction } * delay) % count);
        const Tensor first = to_tensor(starts, samples.device());
        return at::cat({ samples, samples }, 1)
            .unfold(1, count, 1)
            .index({ at::arange(samples.size(0), first.options()), first });
    }

    Tensor gains(const Tensor& frames) const
    {
        Tensor steady = at::view_as_complex(
            view_frames(d_gains.data(), frames.size(0), 1).to(frames.device()));
        if (std::ranges::all_of(d_offsets, [](float offset) { return offset == 0; }))
            return steady;
        const Tensor angles = to_tensor(d_offsets, frames.device())
                                  .outer(at::arange(frames.size(1), frames.options()));
        return steady * at::complex(angles.cos(), angles.sin());
    }

    std::vector<int> d_delays;
    std::vector<float> d_offsets;
    std::vector<gr_complex> d_gains;
};

gr_complex draw_fading(const std::string& fading, random_stream& random)
{
    if (fading == "none")
        return 1;
    const double k = fading == "rician" ? channel_options().k_factor : 0;
    return gr_complex(std::sqrt(k / (k + 1)) +
                      std::complex{ random.normal(), random.normal() } /
                          std::sqrt(2 * k + 2));
}

/*!
 * Each frame's direction towards the goal on a fresh draw, with a length of up to 1. It
 * is shorter where the draw is already well past the goal.
 */
Tensor pull(const problem& task, const Tensor& perturbation, int draw)
{
    const attack_options& options = task.options;
    const auto samples = static_cast<int>(task.frames.size(1));
    carried signal, added;
    for (const int64_t number : task.numbers) {
        random_stream random = task.random(number, 2 * draw + 1);
        const auto [signal_way, own_way] = draw_routes(options, samples, random);
        const gr_complex fading = draw_fading(options.fading, random);
        signal.add(signal_way, fading);
        added.add(own_way, options.through == "shared"
                               ? fading
                               : draw_fading(options.fading, random));
    }
    Tensor received = options.through == "shared"
                          ? signal.forward(task.frames + perturbation)
                          : signal.forward(task.frames) + added.forward(perturbation);
    if (!options.through.empty())
        received.addcmul_(task.draw(2 * draw), per_frame(length(task.frames)),
                          1 / std::sqrt(2 * samples * from_db(options.channel_snr_db)));
    const auto [logits, input] =
        task.model.differentiate(received, task.aim(), loss::cross_entropy);
    const Tensor slope = added.backward(input.squeeze(1)), steepness = length(slope);
    // In budgets, so that the scale of the logits does not matter.
    const Tensor past = lead(logits, task.labels, task.target) /
                        (steepness * task.budget.full_length(samples));
    const Tensor weight = (-10 * past).sigmoid();
    return (slope * per_frame(task.direction() * weight / steepness))
        .nan_to_num_(0, 0, 0);
}

//! Descent with momentum within `bound`, from zero. Its steps shrink towards the end.
proposal descend(const attack_options& options,
                 const ball& bound,
                 std::optional<double> first_step,
                 Tensor current,
                 const std::function<Tensor(const Tensor&, int)>& direction)
{
    const int steps = options.steps.value_or(100);
    const Tensor stride = per_frame(first_step ? at::full_like(bound.radius, *first_step)
                                               : bound.radius * 0.3);
    const Tensor momentum = at::zeros_like(current);
    for (int i = 0; i < steps; ++i) {
        momentum.mul_(0.8).add_(direction(current, i));
        current =
            bound.project(current.addcmul_(bound.unit_step(momentum), stride,
                                           cosine_decay(static_cast<double>(i) / steps)));
    }
    return { current, peak(momentum) > 0 };
}

} // namespace

proposal pgd_through_channel(const problem& task)
{
    return descend(task.options, task.budget, task.options.step_size,
                   at::zeros_like(task.frames),
                   [&](const Tensor& current, int i) { return pull(task, current, i); });
}

Tensor fit_pattern(const problem& task)
{
    constexpr int64_t batch = 32;
    random_stream random(task.options.seed, stream::batch);
    const auto on_a_batch = [&](const Tensor& pattern, int i) {
        std::vector<int64_t> rows(batch), numbers(batch);
        std::ranges::generate(rows, [&] { return random.below(task.count()); });
        std::iota(numbers.begin(), numbers.end(), 0);
        const auto pick = [&](const Tensor& all) {
            return all.index_select(0, to_tensor(rows, all.device()))
                .to(pattern.device());
        };
        const problem part{ task.model,
                            task.options,
                            pick(task.frames),
                            {},
                            pick(task.labels),
                            task.target,
                            { task.budget.linf, pick(task.budget.radius) },
                            numbers };
        return pull(part, pattern * per_frame(part.budget.radius), i).sum(0, true);
    };
    const Tensor one = at::ones({ 1 }, task.frames.options().device(task.model.device));
    return descend(task.options, { task.budget.linf, one }, {},
                   one.new_zeros({ 1, task.frames.size(1), 2 }), on_a_batch)
        .perturbation;
}

} // namespace gr::amc
