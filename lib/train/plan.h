// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "train/start.h"

namespace gr::amc {

//! A run's length and schedule, with the preset's values wherever the options have none.
struct plan {
    //! \param data null for generated frames
    plan(const train_options& options,
         const data_set* data,
         const starting_point& start,
         bool on_gpu);

    bool sgd; //!< the paper's SGD with momentum; otherwise AdamW
    /*!
     * Batch norm keeps its statistics. Those of a few captures, or of some of the
     * classes, would undo more than a short run can teach.
     */
    bool keeps_statistics;
    int64_t batch, steps, epochs;
    double peak_rate, weight_decay;

    int64_t epoch(int64_t step) const { return step * epochs / steps; }
    double rate(int64_t step) const;

    //! All that decides the weights, as JSON. Only a run with the same settings resumes.
    std::string settings;
};

} // namespace gr::amc
