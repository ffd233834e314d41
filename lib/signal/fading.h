// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/random.h"

#include <gnuradio/amc/channel_options.h>

#include <array>

namespace gr::amc {

//! One path's gain: a function of time alone, with the Doppler spectrum of Clarke's
//! model.
class path_gain
{
public:
    path_gain(double steady_power,
              double scattered_power,
              double doppler,
              random_stream random);

    //! The gain at samples `first` onwards.
    void evaluate(int64_t first, std::span<gr_complex> out) const;

    static constexpr int waves = 64;

private:
    gr_complex d_steady;
    float d_amplitude;
    int64_t d_step; //!< the waves are summed this many samples apart, and interpolated
    std::array<double, waves> d_frequency, d_phase;
    std::array<gr_complex, waves> d_advance;
};

//! The sum of delayed paths, each with its own gain.
class multipath
{
public:
    static constexpr int most_paths = 64, most_delay = 4096;

    explicit multipath(const channel_options& options);

    //! The samples that apply() reads before and after its input.
    int behind() const { return d_behind; }
    int ahead() const { return d_ahead; }

    //! `in` points to sample number `first`.
    void apply(const gr_complex* in, int64_t first, std::span<gr_complex> out);

private:
    struct path {
        int reach;               //!< how far back its first tap lies
        std::vector<float> taps; //!< none for a whole number of samples
        path_gain gain;
    };
    std::vector<path> d_paths;
    int d_behind = 0, d_ahead = 0;
    std::vector<gr_complex> d_delayed, d_gains;
};

} // namespace gr::amc
