// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/tuner/frames.h"

#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gr::amc {

//! The radio's state from one sample on.
struct capture {
    int64_t first = 0;
    std::optional<double> frequency; //!< the centre, in Hz
    std::string datetime;            //!< in ISO 8601; empty if unknown
};

//! What a file says of some samples. NaN stands for unknown.
struct annotation {
    int64_t first = 0, count = 0;
    int label = -1; //!< an index into the recording's labels
    float snr_db = NAN, snr_label = NAN;
    double lower_edge = NAN, upper_edge = NAN; //!< in Hz
};

//! Fills `out` with the samples from `first` on.
using sample_reader = std::function<void(int64_t first, std::span<gr_complex> out)>;

//! One run of samples, in any format.
struct recording {
    static constexpr size_t most_labels = 1 << 16;

    std::string name;
    int64_t samples = 0;
    sample_reader read;
    //! If not 0, it is marked as frames of this length, which do not run on.
    int64_t frame_length = 0;
    bool real = false; //!< one real channel, read as I with a Q of zero
    bool synthetic = false;
    std::optional<double> sample_rate;
    std::vector<capture> captures;
    //! If the tuner made it, where each frame lies in the recording that it was made of.
    std::vector<frame_origin> origins;

    std::vector<annotation> annotations;
    std::map<std::string, int> labels; //!< each with its index
    bool numbered = false;             //!< its labels are class numbers without names
    bool radioml_order = false;        //!< its labels are all those of RadioML 2018.01A

    //! The index of a label, which is added if it is new.
    int label(const std::string& text);
    //! Adds an annotation, or lengthens the last one if this only continues it.
    void annotate(const annotation& added);
};

//! Whether two annotations, or stretches, say the same of their samples.
template <class Marked>
bool same_truth(const Marked& a, const Marked& b)
{
    const auto same = [](float x, float y) {
        return x == y || (std::isnan(x) && std::isnan(y));
    };
    return a.label == b.label && same(a.snr_db, b.snr_db) &&
           same(a.snr_label, b.snr_label);
}

//! Reads several runs of samples as one. Each part comes with its length.
sample_reader joined(std::vector<std::pair<int64_t, sample_reader>> parts);

//! Whole and fractional seconds since 1970, from a time such as 2021-06-18T23:17:51.16Z.
std::optional<std::pair<uint64_t, double>> parse_datetime(const std::string& datetime);

} // namespace gr::amc
