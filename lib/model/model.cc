// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/amc/model.h>

#include "base/error.h"
#include "model/inspect.h"
#include "model/make_engine.h"
#include "model/model_file.h"
#include "model/model_state.h"

#include <c10/core/impl/VirtualGuardImpl.h>
#include <torch/csrc/api/include/torch/version.h>

namespace gr::amc {

std::map<std::string, std::string> versions()
{
    return { { "gr-amc", AMC_VERSION }, { "LibTorch", TORCH_VERSION } };
}

const network& network_of(const model& loaded) { return loaded.internals().net; }

model::model(const std::string& name, const model_options& options)
    : d_state(std::make_shared<state>())
{
    d_state->net = load_network(name);
    d_state->path = std::filesystem::absolute(find_model(name));
    d_state->options = options;
    d_state->engine = make_engine(d_state->net, d_state->options);
    if (const auto device = d_state->engine.device; device.is_cuda()) {
        const c10::impl::VirtualGuardImpl cuda(c10::kCUDA);
        cuda.getStream(device).synchronize();
        d_state->stream = cuda.getStreamFromGlobalPool(device);
    }
}

const std::vector<std::string>& model::labels() const { return d_state->net.labels; }
int model::frame_length() const { return d_state->net.graph.frame_length(); }
double model::samples_per_symbol() const { return d_state->net.samples_per_symbol; }
double model::level() const { return d_state->net.level; }
bool model::tuned() const { return d_state->net.tuned; }
std::string model::profile() const { return d_state->net.suited_profile(); }
const std::string& model::path() const { return d_state->path; }
const model_options& model::options() const { return d_state->options; }

int model::batch() const
{
    const int samples = d_state->engine.device.is_cuda() ? 1 << 22 : 1 << 17;
    return std::max(1, samples / frame_length());
}

Tensor model::state::upload(const gr_complex* frames, int64_t count) const
{
    Tensor host = view_frames(frames, count, net.graph.frame_length());
    if (!engine.device.is_cuda())
        return host;
    const torch_scope scope(engine.threads, /*gradients=*/false);
    return host.pin_memory().to(engine.device, /*non_blocking=*/true);
}

Tensor model::state::label_tensor(const int* labels, int64_t count, bool all_known) const
{
    const int64_t classes = std::ssize(net.labels);
    std::vector<int64_t> given(count, -1);
    if (labels != nullptr)
        given.assign(labels, labels + count);
    for (const int64_t label : given)
        require(label >= (all_known ? 0 : -1) && label < classes, "label ", label,
                " is not a class of this model: give 0 to ", classes - 1,
                all_known ? "" : ", or -1 if unknown");
    return to_tensor(given, engine.device);
}

std::vector<float> model::logits(const gr_complex* frames, int64_t count) const
{
    const model_turn turn(*d_state);
    const int64_t classes = std::ssize(labels());
    std::vector<float> out(count * classes);
    for (int64_t first = 0; first < count; first += batch()) {
        const int64_t part = std::min<int64_t>(batch(), count - first);
        const Tensor x = d_state->upload(frames + first * frame_length(), part);
        const Tensor z = d_state->engine.logits(x);
        at::from_blob(&out[first * classes], z.sizes(), at::kFloat).copy_(z);
    }
    return out;
}

std::vector<gr_complex>
model::gradient(const gr_complex* frames, int64_t count, const int* classes) const
{
    const model_turn turn(*d_state);
    std::vector<gr_complex> out(count * frame_length());
    for (int64_t first = 0; first < count; first += batch()) {
        const int64_t part = std::min<int64_t>(batch(), count - first);
        const Tensor y =
            d_state->label_tensor(classes + first, part, /*all_known=*/true).unsqueeze(1);
        const Tensor x = d_state->upload(frames + first * frame_length(), part);
        const auto [z, input] = d_state->engine.differentiate(x, y, loss::cross_entropy);
        const Tensor wrong =
            z.softmax(1).scatter(1, y, 0).sum(1).masked_fill(~usable(x), NAN);
        view_frames(&out[first * frame_length()], part, frame_length())
            .copy_(input.squeeze(1) * per_frame(wrong));
    }
    return out;
}

} // namespace gr::amc
