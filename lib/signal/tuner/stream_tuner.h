// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/tuner/search.h"

#include <gnuradio/amc/tuner_options.h>

#include <functional>

namespace gr::amc {

void validate(const tuner_options& options);
void validate(const frame_format& format);

//! The options in cycles a sample. Their own sample rate comes before `sample_rate`.
tuning::pins to_pins(const tuner_options& options, std::optional<double> sample_rate);

//! One window's frames, and all that is needed to make them again.
struct tuned_window {
    int64_t first, count;
    tuning::sequel next;
    tuned_frames frames;
};

/*!
 * Finds the strongest signal in a stream, and makes frames of it. They do not depend on
 * how the stream is cut into calls.
 */
class stream_tuner
{
public:
    static constexpr int64_t shortest_window = 1 << 12, longest_window = 1 << 22;
    static constexpr int64_t fewest_samples = 64; //!< fewer hold nothing to measure
    using receiver = std::function<void(const tuned_window&)>;

    stream_tuner(int64_t window, const frame_format& format, receiver take);

    //! Gives out what is held, and goes on from the input sample `position`.
    void restart(int64_t position, const tuning::pins& known);
    void push(std::span<const gr_complex> samples);
    void flush();
    int64_t position() const { return d_first + std::ssize(d_held); }

private:
    void tune(int64_t count, tuning::sequel next);

    int64_t d_usual_window, d_window;
    frame_format d_format;
    receiver d_take;
    tuning::pins d_known;
    std::vector<gr_complex> d_held;
    int64_t d_first = 0;
    std::optional<frame_origin> d_previous;
    int64_t d_bursts = 0;
};

} // namespace gr::amc
