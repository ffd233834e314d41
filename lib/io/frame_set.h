// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/data_set.h"

namespace gr::amc {

struct sample_moments {
    double mean, deviation;
};

/*!
 * The chosen part of a data set, cut into numbered frames. Each stretch is cut from its
 * first sample on, so no frame spans two labels, two recordings or two stored frames.
 */
class frame_set
{
public:
    frame_set(std::shared_ptr<const data_set> data,
              int64_t frame_length,
              const selection& chosen = {});

    const data_set& data() const { return *d_data; }
    const std::shared_ptr<const data_set>& shared_data() const { return d_data; }
    int64_t frame_length() const { return d_length; }
    int64_t size() const { return d_starts.back(); }
    //! Fails, with the reason, if there is no frame.
    void require_frames() const;

    //! Chosen samples that are in no frame.
    int64_t unused_samples() const { return d_unused; }
    //! The frames of each of the data's labels.
    const std::vector<int64_t>& label_counts() const { return d_counts; }
    //! The data's, and those of the split.
    const std::vector<std::string>& warnings() const { return d_warnings; }

    //! The samples from this frame on, for as long as frames with its truth adjoin.
    stretch locate(int64_t frame) const;
    //! Rising order is the fastest.
    void read(std::span<const int64_t> frames, gr_complex* out) const;
    //! Over all frames, with I and Q as reals. It reads them all.
    sample_moments moments() const;

private:
    std::shared_ptr<const data_set> d_data;
    int64_t d_length, d_unused = 0;
    bool d_narrowed;
    std::vector<stretch> d_stretches;
    std::vector<int64_t> d_starts = { 0 }; //!< the first frame of each stretch
    std::vector<int64_t> d_counts;
    std::vector<std::string> d_warnings;
};

} // namespace gr::amc
