// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <cstdint>
#include <string>
#include <vector>

namespace gr::amc {

/*!
 * Training frames of the field profile. A capture costs more than learning one frame, so
 * captures are made a pool at a time, and each frame is used about twice, in other
 * guises.
 */
class field_pool
{
public:
    //! \param classes labels of the profile
    //! \param snr_labels if there are none, noise suits each class
    field_pool(std::vector<std::string> classes,
               std::vector<double> snr_labels,
               uint64_t seed,
               int threads);

    //! Makes the frames from `first` to before `end` ready, or as many as it returns.
    int64_t prepare(int64_t first, int64_t end);
    //! One of them, and its index among the classes. Threads may share this.
    int frame(int64_t position, gr_complex* out) const;

private:
    struct entry {
        int label;
        std::vector<gr_complex> samples;
    };
    std::vector<entry> capture(uint64_t number) const;

    std::vector<std::string> d_classes;
    std::vector<int> d_lots; //!< each class, as often as its weight
    std::vector<double> d_snr_labels;
    uint64_t d_seed;
    int d_threads;
    int64_t d_number = -1;
    std::vector<entry> d_frames;
};

} // namespace gr::amc
