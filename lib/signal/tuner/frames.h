// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <array>
#include <cstdint>
#include <vector>

namespace gr::amc {

//! What a model takes.
struct frame_format {
    int length = 1024;
    double samples_per_symbol = 4;
    double level = 1; //!< the RMS
};

//! What the tuner found, from the least telling up.
enum class finding : uint8_t { noise, carrier, signal };

inline constexpr std::array finding_names = { "noise", "carrier", "signal" };

//! Where a tuned frame came from, in input samples and in cycles an input sample.
struct frame_origin {
    int64_t first = 0, count = 0;
    double frequency = 0, bandwidth = 0;
    double symbol_rate = 0; //!< 0 if it shows none
    amc::finding finding = finding::noise;
    int64_t burst = 0; //!< the same for all frames of one transmission
};

struct tuned_frames {
    std::vector<gr_complex> samples;
    std::vector<frame_origin> origins;
};

} // namespace gr::amc
