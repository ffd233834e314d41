// SPDX-License-Identifier: GPL-3.0-or-later
#include "model/make_engine.h"

#include "base/error.h"
#include "model/cpu_executor.h"
#include "model/device.h"
#include "model/forward.h"
#include "model/rewrite.h"
#include "model/torch_executor.h"
#include "signal/profile.h"

namespace gr::amc {

Tensor trial_frames(const network& net, int64_t count)
{
    const profile& signals = find_profile(net.tuned ? "field" : "radioml");
    const int64_t length = net.graph.frame_length(), made = signals.frame_length;
    std::vector<gr_complex> samples(count * made);
    for (int64_t i = 0; i < count; ++i)
        signals.frame(static_cast<int>(i * 7 % std::ssize(signals.labels)),
                      { .snr_db = 10.0 * static_cast<double>(i % 5) }, 0, i,
                      &samples[i * made]);
    const Tensor frames = view_frames(samples.data(), count, made);
    return frames.repeat({ 1, (length + made - 1) / made, 1 }).narrow(1, 0, length) *
           net.level;
}

namespace {

//! Each frame's largest error in a difference of two logits, as a share of their range.
Tensor disagreement(const Tensor& tried, const Tensor& right)
{
    const Tensor error = tried - right;
    return (error.amax(1) - error.amin(1)) / logit_scale(right);
}

//! By medians, since one flipped sign or tied maximum can change a frame altogether.
bool agrees(executor& tried,
            executor& reference,
            const Tensor& trials,
            double logit_error,
            double gradient_error)
{
    const Tensor frames = trials.narrow(0, 0, 3),
                 classes = frames.new_zeros({ 3, 1 }, at::kLong);
    const gradients ours = tried.differentiate(frames, classes, loss::cross_entropy);
    const gradients right = reference.differentiate(frames, classes, loss::cross_entropy);
    return disagreement(ours.logits, right.logits).median().item<double>() <
               logit_error &&
           (length(ours.input - right.input) - gradient_error * length(right.input))
                   .median()
                   .item<double>() <= 0;
}

//! Makes `candidate` the fast executor, unless most of its calls would be close, or its
//! gradients point elsewhere.
bool adopt_16_bits(engine& out,
                   const std::shared_ptr<executor>& candidate,
                   const network& net)
{
    constexpr double safety = 4, most_doubt = 0.1;
    const Tensor frames = trial_frames(net, 64).to(out.device);
    const double doubt =
        safety * disagreement(candidate->logits(frames), out.exact->logits(frames))
                     .max()
                     .item<double>();
    if (!(doubt < most_doubt) || !agrees(*candidate, *out.exact, frames, most_doubt, 0.5))
        return false;
    out.fast = candidate;
    out.doubt = doubt;
    return true;
}

//! The tuned executor, or none if it differs from the reference.
std::shared_ptr<executor> checked_tuned(const network& net, int threads)
{
    const auto tuned = make_tuned(net, /*rounds=*/false, threads);
    // On one thread: OpenMP's workers would spin on, against the tuned executor's.
    torch_executor reference(net, inference_weights(net, at::kCPU), at::kCPU, at::kFloat,
                             1);
    return agrees(*tuned, reference, trial_frames(net, 3), 1e-4, 1e-2) ? tuned : nullptr;
}

} // namespace

std::shared_ptr<executor> make_tuned(const network& net, bool rounds, int threads)
{
    network lean = simplify(net);
    if (std::ranges::any_of(lean.graph.layers(), &layer::binary))
        for (const auto& [name, values] : inference_weights(lean, at::kCPU))
            lean.weights[name] = to_array(values);
    return std::make_shared<cpu_executor>(lean, cpu::best_kernels(), rounds, threads);
}

engine make_engine(const network& net, model_options& options)
{
    const bool is_graph = net.graph.scripted() == nullptr;
    const bool may_round =
        choose("precision", options.precision, { "auto", "float32" }) == 0 && is_graph &&
        !net.graph.is_binary();
    const bool may_tune =
        choose("executor", options.executor, { "auto", "libtorch" }) == 0 && is_graph;
    engine out{ .device = find_device(options.device),
                .threads = find_threads(options.threads, 4) };
    options = { out.device.str(), "float32", "libtorch", out.threads };
    const torch_scope scope(1, /*gradients=*/false);

    const auto in_libtorch = [&](const network& which, at::ScalarType type) {
        return std::make_shared<torch_executor>(
            which, inference_weights(which, out.device), out.device, type, out.threads,
            out.device.is_cuda() ? record_cuda_graph : recorder());
    };
    if (out.device.is_cuda() && !net.graph.is_binary()) {
        const network lean = simplify(net);
        out.fast = out.exact = in_libtorch(lean, at::kFloat);
        if (may_round && adopt_16_bits(out, in_libtorch(lean, at::kHalf), net))
            options.precision = "float16";
        return out;
    }
    const auto tuned =
        may_tune && out.device.is_cpu() ? checked_tuned(net, out.threads) : nullptr;
    out.fast = out.exact = tuned ? tuned : in_libtorch(net, at::kFloat);
    if (!tuned)
        return out;

    const cpu::kernel_set& kernels = cpu::best_kernels();
    out.concurrent = out.slow_at_close_calls = true;
    options.executor = kernels.name;
    if (may_round && kernels.has_pairs &&
        adopt_16_bits(out, make_tuned(net, /*rounds=*/true, out.threads), net))
        options.precision = "bfloat16";
    return out;
}

} // namespace gr::amc
