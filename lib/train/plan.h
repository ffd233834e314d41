// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "train/feed.h"

namespace gr::amc {

//! A run's length and schedule, with the preset's values wherever the options have none.
struct plan {
    //! \param data null for generated frames
    plan(const train_options& options,
         const data_set* data,
         const graph& layers,
         int64_t epoch_frames,
         bool on_gpu);

    bool sgd;        //!< the paper's SGD with momentum; otherwise AdamW
    bool fine_tunes; //!< it adapts a trained model to recordings
    int64_t batch, steps, epochs;
    double peak_rate, weight_decay;

    int64_t epoch(int64_t step) const { return step * epochs / steps; }
    double rate(int64_t step) const;

    //! All that decides the weights, as JSON. Only a run with the same settings resumes.
    std::string settings;
};

} // namespace gr::amc
