// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/tuner/frames.h"
#include "signal/tuner/spectrum.h"

#include <optional>

namespace gr::amc::tuning {

//! What is known beforehand, in cycles a sample.
struct pins {
    std::optional<double> centre, bandwidth, symbol_rate;
    std::optional<band> edges; //!< the signal lies between these

    //! A user who says so much has seen the signal, however like noise it is.
    bool is_certain() const { return symbol_rate || (centre && bandwidth); }
};

//! What follows a window.
enum class sequel : uint8_t { nothing, more, more_on_request };

struct window_result {
    tuned_frames frames;
    //! The next window starts after these samples. 0 asks for a longer window instead.
    int64_t used = 0;
    bool could_be_shorter = true;
};

//! Tunes the strongest signal in some samples. It depends on nothing else.
window_result tune_window(std::span<const gr_complex> samples,
                          sequel next,
                          const pins& known,
                          const frame_format& format);

} // namespace gr::amc::tuning
