// SPDX-License-Identifier: GPL-3.0-or-later
#include "attack/universal.h"

#include "attack/options.h"
#include "base/error.h"
#include "io/file_format.h"
#include "model/make_engine.h"

#include <sys/stat.h>

namespace gr::amc {
namespace {

constexpr file_format pattern_format{ "gr-amc perturbation", 1 };

//! Changes when the file is replaced or written to. Empty if there is no file.
std::string stamp_of(const std::string& path)
{
    struct stat file{};
    if (stat(path.c_str(), &file) != 0)
        return {};
    return text(file.st_dev, ' ', file.st_ino, ' ', file.st_size, ' ',
                file.st_ctim.tv_sec, ' ', file.st_ctim.tv_nsec);
}

Tensor load_pattern(const std::string& path, int64_t length)
{
    try {
        metadata_map metadata = read_safetensors_metadata(path);
        require(metadata["format"] == pattern_format.name,
                "it is not a saved perturbation");
        pattern_format.require_readable(metadata);
        safetensors file = safetensors::read(path);
        const array& stored = file.arrays["pattern"];
        require(stored.shape == std::vector<int64_t>{ length, 2 },
                "it is not for frames of ", length, " samples, as the model takes");
        Tensor pattern = to_tensor(stored, at::kCPU).unsqueeze(0);
        require(pattern.isfinite().all().item<bool>(), "it holds NaN or infinity");
        return pattern;
    } catch (const std::exception& error) {
        reject("cannot load the pattern ", path, ": ", error.what());
    }
}

Tensor fit(const model::state& victim,
           const Tensor& frames,
           const Tensor& given,
           const attack_options& options)
{
    const Tensor logits = victim.engine.logits(frames);
    const Tensor rows = rows_where(logits.isfinite().all(1));
    require(rows.numel() > 0, "a universal perturbation needs frames to be fitted on, "
                              "that are not NaN, infinite or all zero");
    const Tensor valid = frames.index_select(0, rows);
    return fit_pattern(
        { victim.engine,
          options,
          valid,
          {},
          at::where(given >= 0, given, logits.argmax(1)).index_select(0, rows),
          target_index(options, victim.net.labels),
          ball::around(valid, options) });
}

} // namespace

Tensor find_pattern(model::state& victim, const attack_options& options)
{
    const at::Device device = victim.engine.device;
    if (!options.pattern.empty()) {
        const std::string stamp = stamp_of(options.pattern);
        if (stamp.empty() || stamp != victim.read_pattern_stamp) {
            victim.read_pattern =
                load_pattern(options.pattern, victim.net.graph.frame_length()).to(device);
            victim.read_pattern_stamp = stamp;
        }
        return victim.read_pattern;
    }
    if (victim.pattern_options != options) {
        constexpr int64_t count = 480;
        victim.pattern = fit(victim, trial_frames(victim.net, count).to(device),
                             to_tensor(std::vector<int64_t>(count, -1), device), options);
        victim.pattern_options = options;
    }
    return victim.pattern;
}

Tensor spend(const ball& budget, const Tensor& pattern)
{
    return pattern *
           per_frame((budget.radius / budget.norm(pattern)).nan_to_num_(0, 0, 0));
}

std::vector<gr_complex> fit_universal(const model& victim,
                                      const gr_complex* frames,
                                      int64_t count,
                                      const int* labels,
                                      attack_options options)
{
    options.method = "universal";
    options.validate(victim.labels());
    model::state& state = victim.internals();
    const model_turn turn(state);
    const Tensor pattern = fit(state, state.upload(frames, count),
                               state.label_tensor(labels, count), options);
    std::vector<gr_complex> out(victim.frame_length());
    const ball unit_power{ false, pattern.new_full({ 1 }, std::sqrt(out.size())) };
    view_frames(out.data(), 1, std::ssize(out)).copy_(spend(unit_power, pattern));
    return out;
}

void save_pattern(const std::string& path, const std::vector<gr_complex>& pattern)
{
    const Tensor values = view_frames(pattern.data(), 1, std::ssize(pattern)).squeeze(0);
    const safetensors file{ { { "pattern", to_array(values) } }, pattern_format.mark() };
    file.write(path);
}

std::vector<gr_complex> universal_perturbation(const model& victim,
                                               const gr_complex* frames,
                                               int64_t count,
                                               const attack_options& options)
{
    model::state& state = victim.internals();
    const model_turn turn(state);
    const Tensor x = view_frames(frames, count, victim.frame_length());
    ball budget = ball::around(x, options).less_rounding(x);
    budget.radius *= usable(x);
    std::vector<gr_complex> out(count * victim.frame_length());
    view_frames(out.data(), count, victim.frame_length())
        .copy_(spend(budget, find_pattern(state, options).cpu()));
    return out;
}

} // namespace gr::amc
