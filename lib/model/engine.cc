// SPDX-License-Identifier: GPL-3.0-or-later
#include "model/engine.h"

namespace gr::amc {

Tensor engine::logits(const Tensor& frames) const
{
    const engine runner = for_close_calls();
    Tensor out = runner.fast->logits(frames);
    runner.settle_likeliest(frames, out);
    return out;
}

Tensor engine::in_doubt(const Tensor& logits, const Tensor& distance) const
{
    // Written so that a NaN, from an overflow, is in doubt too.
    return ~(distance.abs() > doubt * logit_scale(logits));
}

void engine::settle_likeliest(const Tensor& frames,
                              Tensor& logits,
                              double min_confidence) const
{
    settle(frames, logits, [&](const Tensor& all) {
        const auto [top, places] = all.topk(2, 1);
        Tensor lead = top.select(1, 0) - top.select(1, 1);
        if (min_confidence <= 0)
            return lead;
        // Log-odds are off by no more than a difference of two logits is.
        const Tensor others = all.scatter(1, places.narrow(1, 0, 1), -INFINITY);
        const double least = std::min(min_confidence, 1 - 0x1p-24); // or a float says 1
        return lead.minimum(
            (top.select(1, 0) - others.logsumexp(1) - std::log(least / (1 - least)))
                .abs());
    });
}

void engine::settle(const Tensor& frames, Tensor& logits, const question& asked) const
{
    if (fast == exact)
        return;
    const Tensor close = rows_where(in_doubt(logits, asked(logits)));
    if (close.numel() > 0)
        logits.index_copy_(0, close, exact->logits(frames.index_select(0, close)));
}

gradients
engine::differentiate(const Tensor& frames, const Tensor& classes, loss which) const
{
    gradients out = fast->differentiate(frames, classes, which);
    if (fast == exact)
        return out;
    const Tensor lost = rows_where(~usable(out.input).all(1));
    if (lost.numel() > 0) {
        const gradients redone = exact->differentiate(
            frames.index_select(0, lost), classes.index_select(0, lost), which);
        out.logits.index_copy_(0, lost, redone.logits);
        out.input.index_copy_(0, lost, redone.input);
    }
    return out;
}

} // namespace gr::amc
