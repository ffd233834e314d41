// SPDX-License-Identifier: GPL-3.0-or-later
#include "model/replay_cache.h"

#include "base/interrupt.h"

namespace gr::amc {
namespace {

constexpr int calls_before_recording = 3, most_recordings = 32;

//! A GPU's sums may come in another order each time.
bool alike(const Tensor& tried, const Tensor& right)
{
    const auto size = [](const Tensor& values) {
        return values.nan_to_num(0, 0, 0).to(at::kDouble).norm().item<double>();
    };
    return at::equal(tried.isfinite(), right.isfinite()) &&
           size(tried - right) <= 0.01 * size(right);
}

replay_cache::tensors copies(replay_cache::tensors all)
{
    for (Tensor& one : all)
        one = one.clone();
    return all;
}

} // namespace

replay_cache::tensors
replay_cache::run(int64_t variant, const tensors& inputs, const function& work)
{
    if (!d_record)
        return work(inputs);
    std::vector<int64_t> key{ variant };
    for (const Tensor& input : inputs)
        key.insert(key.end(), input.sizes().begin(), input.sizes().end());
    recording& known = d_recordings[key];
    if (known.again) {
        for (size_t i = 0; i < inputs.size(); ++i)
            known.inputs[i].copy_(inputs[i]);
        known.again();
        return copies(known.outputs);
    }
    // This also has cuDNN and cuBLAS plan and allocate, which they may not do on record.
    tensors out = work(inputs);
    if (d_recorded < most_recordings && ++known.calls >= calls_before_recording) {
        ++d_recorded;
        known.inputs = copies(inputs);
        if (!record(known, work, out))
            give_up();
    }
    return out;
}

bool replay_cache::record(recording& made,
                          const function& work,
                          const tensors& right) const
try {
    const interrupt_scope whole_recordings_only({});
    made.again = d_record([&made, work] { made.outputs = work(made.inputs); });
    if (!made.again)
        return false;
    made.again();
    return std::ranges::equal(made.outputs, right, alike);
} catch (const std::exception&) {
    return false;
}

void replay_cache::give_up()
{
    d_record = {};
    d_recordings.clear();
}

} // namespace gr::amc
