// SPDX-License-Identifier: GPL-3.0-or-later
//
// The Golden Ratio Search, and bisection. Each class gives a frame one ray, along which
// a bracket closes in on the least step that fools the model. docs/attacks.md says which
// probes of the published search are left out, and why.
#include "attack/problem.h"

#include <numbers>

namespace gr::amc {
namespace {

struct ray {
    int64_t frame;
    float low = 0, high = 0;
    float probe = 0;        //!< the latest step tried
    float lead = 0;         //!< what that step gave; at first, the class's clean logit
    float found = INFINITY; //!< the least step that fooled
    bool searched = false;

    bool fooled() const { return lead > clear_margin; }
};

struct frame_state {
    float budget, tol;
    float best = INFINITY;
    float floor = 0, ceiling = 0; //!< the stretch that the short search is covering
};

class search
{
public:
    search(const problem& task, double split)
        : d_task(task), d_split(static_cast<float>(split))
    {
        const Tensor classes =
            task.target >= 0 ? task.aim()
                             : at::arange(task.logits.size(1), task.labels.options())
                                   .expand({ task.count(), -1 });
        d_width = classes.size(1);
        d_steps =
            task.model.differentiate(task.frames, classes, loss::rounded_cross_entropy)
                .input.flatten(0, 1);
        for (Tensor& part : d_steps.split(slice()))
            part.copy_(task.budget.unit_step(part).neg_());

        for (const float budget : to_vector<float>(task.budget.radius))
            d_frames.push_back(
                { budget,
                  std::min(static_cast<float>(task.options.tol.value_or(budget / 500)),
                           budget / 10) });
        const Tensor others = task.logits.scatter(1, task.labels.unsqueeze(1), -INFINITY);
        for (const float logit : to_vector<float>(others.gather(1, classes))) {
            const int64_t frame = std::ssize(d_rays) / d_width;
            d_rays.push_back(
                { .frame = frame, .high = d_frames[frame].budget, .lead = logit });
        }
    }

    //! The published search. Pruning leaves its least fooling probe as it is.
    void run_all(bool prune) { narrow(all_rays(), prune); }

    //! Searches the likeliest class, then only the rays that beat it.
    void run_short()
    {
        narrow(leaders(all_rays()), true);
        while (next_stretch()) {
            std::vector<ray*> rivals = all_rays();
            while (!rivals.empty()) {
                for (ray* r : rivals) {
                    const frame_state& f = d_frames[r->frame];
                    r->low = f.floor;
                    r->probe = r->high = std::min(f.ceiling, f.best - f.tol);
                }
                std::erase_if(rivals,
                              [](ray* r) { return r->searched || r->high <= r->low; });
                evaluate(rivals);
                std::erase_if(rivals, [](ray* r) { return !r->fooled(); });
                narrow(leaders(rivals), true);
            }
        }
    }

    //! The perturbation from the ray with the least `size`.
    proposal result(float ray::* size) const
    {
        std::vector<float> sizes, found;
        for (const ray& r : d_rays) {
            sizes.push_back(r.*size);
            found.push_back(r.found);
        }
        const auto device = d_steps.device();
        const auto [least, winner] =
            to_tensor(sizes, device).view({ -1, d_width }).min(1);
        const Tensor rows =
            winner + at::arange(d_task.count(), winner.options()) * d_width;
        const Tensor step = d_steps.index_select(0, rows);
        // Only a frame whose chosen ray is zero can be without any gradient.
        Tensor has_gradient = peak(step) > 0;
        if (!has_gradient.all().item<bool>())
            has_gradient = peak(d_steps).view({ -1, d_width }).amax(1) > 0;
        return { step * per_frame(least.nan_to_num(0, 0, 0)), has_gradient,
                 size == &ray::found, to_tensor(found, device).view({ -1, d_width }) };
    }

private:
    int64_t slice() const
    {
        return std::max<int64_t>(1, (d_task.frames.is_cuda() ? 1 << 24 : 1 << 16) /
                                        d_task.frames.size(1));
    }

    float between(float low, float high) const { return low + (high - low) * d_split; }

    std::vector<ray*> all_rays()
    {
        std::vector<ray*> out;
        for (ray& r : d_rays)
            out.push_back(&r);
        return out;
    }

    //! Each frame's ray with the greatest lead.
    static std::vector<ray*> leaders(const std::vector<ray*>& rays)
    {
        std::vector<ray*> out;
        for (ray* r : rays) {
            if (out.empty() || out.back()->frame != r->frame)
                out.push_back(r);
            else if (r->lead > out.back()->lead)
                out.back() = r;
        }
        return out;
    }

    /*!
     * Moves each frame on to the next probe that the published search makes on a ray that
     * keeps failing. A ray can leave the class and come back, so one probe at the budget
     * is not enough. That is rare in L-infinity, which goes from the first to the last.
     */
    bool next_stretch()
    {
        bool any = false;
        for (frame_state& f : d_frames) {
            f.floor = f.ceiling;
            while (f.budget - f.ceiling > f.tol &&
                   between(f.ceiling, f.budget) > f.ceiling) {
                f.ceiling = between(f.ceiling, f.budget);
                if (f.floor == 0 || !d_task.budget.linf)
                    break;
            }
            any = any || f.floor < std::min(f.ceiling, f.best);
        }
        return any;
    }

    void narrow(std::vector<ray*> open, bool prune)
    {
        for (ray* r : open)
            r->searched = true;
        while (true) {
            std::erase_if(open, [&](ray* r) {
                const frame_state& f = d_frames[r->frame];
                const float next = between(r->low, r->high);
                return r->high - r->low <= f.tol || next <= r->low || next >= r->high ||
                       (prune && r->low >= f.best);
            });
            if (open.empty())
                return;
            for (ray* r : open)
                r->probe = between(r->low, r->high);
            evaluate(open);
            for (ray* r : open)
                (r->fooled() ? r->high : r->low) = r->probe;
        }
    }

    //! Tries each ray's probe.
    void evaluate(const std::vector<ray*>& rays)
    {
        step(step(rays, d_task.model.for_close_calls()), d_task.model.in_float32());
    }

    //! Waits for the device only to read the leads. Returns the rays that are in doubt.
    std::vector<ray*> step(const std::vector<ray*>& rays, const engine& model)
    {
        const auto device = d_steps.device();
        const bool rounds = model.fast != model.exact;
        std::vector<ray*> doubtful;
        for (int64_t first = 0; first < std::ssize(rays); first += slice()) {
            const auto part = std::span(rays).subspan(
                first, std::min(slice(), std::ssize(rays) - first));
            std::vector<int64_t> rows;
            std::vector<float> sizes;
            for (const ray* r : part) {
                rows.push_back(r - d_rays.data());
                sizes.push_back(r->probe);
            }
            const Tensor which = to_tensor(rows, device),
                         frames = which.floor_divide(d_width);
            const Tensor samples = d_steps.index_select(0, which)
                                       .mul_(per_frame(to_tensor(sizes, device)))
                                       .add_(d_task.frames.index_select(0, frames));
            const Tensor labels = d_task.labels.index_select(0, frames);
            const Tensor logits = model.fast->logits(samples);
            Tensor ahead = lead(logits, labels, d_task.target);
            if (rounds)
                ahead.masked_fill_(model.in_doubt(logits, ahead - clear_margin), NAN);
            const auto leads = to_vector<float>(ahead);
            for (size_t i = 0; i < part.size(); ++i) {
                ray& r = *part[i];
                r.lead = leads[i];
                if (rounds && std::isnan(r.lead))
                    doubtful.push_back(&r);
                if (r.fooled()) {
                    r.found = std::min(r.found, r.probe);
                    d_frames[r.frame].best = std::min(d_frames[r.frame].best, r.found);
                }
            }
        }
        return doubtful;
    }

    const problem& d_task;
    float d_split;
    int64_t d_width; //!< rays a frame
    Tensor d_steps;  //!< the unit step of each ray
    std::vector<ray> d_rays;
    std::vector<frame_state> d_frames;
};

proposal line_search(const problem& task, double split)
{
    const attack_options& options = task.options;
    search rays(task, split);
    if (options.as_published || options.class_sizes)
        rays.run_all(/*prune=*/false);
    else if (options.exhaustive || task.discontinuous || task.target >= 0)
        rays.run_all(/*prune=*/true);
    else
        rays.run_short();
    return rays.result(options.as_published ? &ray::probe : &ray::found);
}

} // namespace

proposal golden_ratio_search(const problem& task)
{
    return line_search(task, std::numbers::phi - 1);
}

proposal bisection(const problem& task) { return line_search(task, 0.5); }

} // namespace gr::amc
