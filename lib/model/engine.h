// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/executor.h"

#include <functional>
#include <memory>

namespace gr::amc {

/*!
 * A fast executor, backed by a float32 one that redoes its close calls, so that speed
 * never changes a decision.
 */
struct engine {
    std::shared_ptr<executor> fast;
    std::shared_ptr<executor> exact; //!< the same executor, if the fast one is float32
    //! How far the fast one may be off in a difference of logits, as a share of their
    //! range.
    double doubt = 0;
    at::Device device = at::kCPU;
    int threads = 1;
    //! The workers of a parallel_for of `threads` may call it at once.
    bool concurrent = false;
    //! The fast one gains less than redoing its close calls costs.
    bool slow_at_close_calls = false;

    //! Gives each row of logits a signed distance from whatever is being decided.
    using question = std::function<Tensor(const Tensor& logits)>;

    //! Logits whose likeliest class is that of float32.
    Tensor logits(const Tensor& frames) const;

    //! True for the rows of the fast executor's logits that may give `distance` either
    //! sign.
    Tensor in_doubt(const Tensor& logits, const Tensor& distance) const;

    //! Redoes, in place, the rows of the fast executor's logits that leave `asked` in
    //! doubt.
    void settle(const Tensor& frames, Tensor& logits, const question& asked) const;
    //! Asks which class is likeliest, and whether its probability is below the given one.
    void settle_likeliest(const Tensor& frames,
                          Tensor& logits,
                          double min_confidence = 0) const;

    //! The fast executor's gradients, redone where 16 bits overflowed or vanished.
    gradients
    differentiate(const Tensor& frames, const Tensor& classes, loss which) const;

    engine in_float32() const { return { exact, exact, 0, device, threads, concurrent }; }
    //! The faster of this and in_float32(), for work that has close calls.
    engine for_close_calls() const { return slow_at_close_calls ? in_float32() : *this; }
};

//! The range of each row of logits, which is the scale of their rounding errors.
inline Tensor logit_scale(const Tensor& logits)
{
    return logits.amax(1) - logits.amin(1) + 1;
}

} // namespace gr::amc
