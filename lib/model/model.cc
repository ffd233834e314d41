// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/amc/model.h>

#include "model/inspect.h"
#include "model/model_state.h"

#include <torch/csrc/api/include/torch/version.h>

namespace gr::amc {

std::map<std::string, std::string> versions()
{
    return { { "gr-amc", AMC_VERSION }, { "LibTorch", TORCH_VERSION } };
}

const network& network_of(const model& loaded) { return loaded.internals().net; }

model::model(const std::string& name, const model_options& options)
    : d_state(std::make_shared<state>(name, options))
{
}

const std::vector<std::string>& model::labels() const { return d_state->net.labels; }
int model::frame_length() const { return d_state->net.graph.frame_length(); }
double model::samples_per_symbol() const { return d_state->net.samples_per_symbol; }
double model::level() const { return d_state->net.level; }
bool model::tuned() const { return d_state->net.tuned; }
std::string model::profile() const { return d_state->net.suited_profile(); }
const std::string& model::path() const { return d_state->path; }
model_options model::options() const { return d_state->options(); }
int model::batch() const { return d_state->batch; }

void model::expect_frames(double count) const { const model_turn turn(*d_state, count); }

std::vector<float>
model::logits(const gr_complex* frames, int64_t count, const logit_use& use) const
{
    const model_turn turn(*d_state, static_cast<double>(count));
    const int64_t classes = std::ssize(labels());
    std::vector<float> out(count * classes);
    int64_t done = 0;
    d_state->within_memory([&] {
        const engine runner = use.averaged ? d_state->engine.in_float32()
                                           : d_state->engine.for_close_calls();
        // A GPU takes a batch in parts, each copied while it works on the one before.
        const int64_t part = std::max(1, batch() / (d_state->streams ? 4 : 1));
        const auto upload = [&](int64_t first) {
            return first < count ? d_state->upload(frames + first * frame_length(),
                                                   std::min(part, count - first))
                                 : Tensor();
        };
        for (Tensor next = upload(done); next.defined();) {
            const Tensor x = next;
            Tensor z = runner.fast->logits(x);
            next = upload(done + x.size(0));
            runner.settle_likeliest(x, z, use.min_confidence);
            at::from_blob(&out[done * classes], z.sizes(), at::kFloat).copy_(z);
            done += x.size(0);
        }
    });
    return out;
}

std::vector<gr_complex>
model::gradient(const gr_complex* frames, int64_t count, const int* classes) const
{
    const model_turn turn(*d_state, 2 * static_cast<double>(count));
    const Tensor known = d_state->label_tensor(classes, count, /*all_known=*/true);
    std::vector<gr_complex> out(count * frame_length());
    int64_t done = 0;
    d_state->within_memory([&] {
        while (done < count) {
            const int64_t part = std::min<int64_t>(batch(), count - done);
            const Tensor x = d_state->upload(frames + done * frame_length(), part);
            const Tensor y = known.narrow(0, done, part).unsqueeze(1).to(x.device());
            const auto [z, input] =
                d_state->engine.differentiate(x, y, loss::cross_entropy);
            const Tensor wrong =
                z.softmax(1).scatter(1, y, 0).sum(1).masked_fill(~usable(x), NAN);
            view_frames(&out[done * frame_length()], part, frame_length())
                .copy_(input.squeeze(1) * per_frame(wrong));
            done += part;
        }
    });
    return out;
}

} // namespace gr::amc
