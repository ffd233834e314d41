// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/tuner/bursts.h"
#include "signal/tuner/frames.h"

namespace gr::amc::tuning {

//! How to turn a view into frames. Frequencies are in cycles an input sample.
struct recipe {
    period part; //!< counted from the view's start
    double centre = 0, bandwidth = 0;
    double rate = 0;                   //!< of symbols, or what stands for it
    std::optional<double> symbol_time; //!< the centre of some symbol, if `rate` is true
    bool follows_carrier = true;
    amc::finding finding = finding::signal;
};

/*!
 * Adds the frames of one burst. Each starts on a symbol's centre, and has its own carrier
 * taken off, as far as those can be found. A burst shorter than a frame is repeated.
 *
 * \param start the input sample at which the view starts
 */
void cut_frames(const view& seen,
                int64_t start,
                const recipe& how,
                const frame_format& format,
                tuned_frames& out);

} // namespace gr::amc::tuning
