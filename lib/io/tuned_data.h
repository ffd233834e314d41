// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/data_set.h"
#include "signal/tuner/spectrum.h"

#include <gnuradio/amc/tuner_options.h>

namespace gr::amc {

struct marked_band {
    annotation mark;
    tuning::band edges;
};

//! The annotations whose frequency edges say which signal is meant, in order.
std::vector<marked_band> marked_bands(const recording& entry,
                                      std::optional<double> sample_rate = {});

/*!
 * The data with each recording in the form of the tuner's frames, but for those that are
 * marked as frames. Silences are left out, unless there is nothing else.
 *
 * \param most_frames a plain recording is read only until it has given so many
 * \param most_kept beyond so many samples, frames are made again when they are read
 */
std::shared_ptr<const data_set> tuned(const std::shared_ptr<const data_set>& source,
                                      const tuner_options& options,
                                      const frame_format& format,
                                      std::optional<int64_t> most_frames = {},
                                      int64_t most_kept = 1 << 22);

} // namespace gr::amc
