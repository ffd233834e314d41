// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

namespace gr::amc {

inline double from_db(double db) { return std::pow(10.0, db / 10); }

//! From 1 to 0, as `progress` goes from 0 to 1.
inline double cosine_decay(double progress)
{
    return (1 + std::cos(std::numbers::pi * progress)) / 2;
}

//! From 0 to 1, with no corner at either end.
inline float ease(double progress)
{
    const auto x = static_cast<float>(std::clamp(progress, 0.0, 1.0));
    return x * x * (3 - 2 * x);
}

inline float* reals(gr_complex* samples) { return reinterpret_cast<float*>(samples); }
inline const float* reals(const gr_complex* samples)
{
    return reinterpret_cast<const float*>(samples);
}

/*!
 * out[i] = sum of taps[k] in[i + k stride]. A stride of 2 filters complex samples.
 * It is vectorised across outputs: GNU Radio's kernel calls VOLK once for each.
 */
void correlate(const float* in,
               std::span<const float> taps,
               std::span<float> out,
               int stride = 1);

//! The mean power of the finite samples; 0 if there are none.
double mean_power(std::span<const gr_complex> samples);

//! Scales samples to this RMS, unless they are all zero.
void set_level(std::span<gr_complex> samples, double level);

//! Multiplies by a phasor that starts at `turns` and gains `frequency` turns a sample.
void rotate(std::span<gr_complex> samples, double turns, double frequency);

constexpr int interpolator_length = 16;
//! The taps of an interpolator that come before the sample it starts from.
constexpr int interpolator_lead = interpolator_length / 2 - 1;

/*!
 * Taps for correlate() that read `fraction` of a sample, from 0 to 1, after sample
 * `interpolator_lead`. The error is under -60 dB up to 0.35 of the sample rate.
 */
std::vector<float> interpolator(double fraction);

//! A Hamming-window filter of any length, even too. `cutoff` is in cycles a sample.
std::vector<float> low_pass(int count, double cutoff);

double sinc(double x);

} // namespace gr::amc
