// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/dsp.h"

#include "base/simd.h"

#include <boost/math/special_functions/sinc.hpp>
#include <gnuradio/fft/window.h>
#include <volk/volk.h>

#include <algorithm>
#include <numbers>

namespace gr::amc {

AMC_SIMD_CLONES void
correlate(const float* in, std::span<const float> taps, std::span<float> out, int stride)
{
    constexpr size_t width = 64;
    size_t first = 0;
    for (; first + width <= out.size(); first += width) {
        float8 sums[width / 8] = {};
        const float* window = in + first;
        for (const float tap : taps) {
#pragma GCC unroll 8
            for (size_t i = 0; i < width / 8; ++i)
                sums[i] += tap * reinterpret_cast<const float8*>(window)[i];
            window += stride;
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < width / 8; ++i)
            reinterpret_cast<float8*>(&out[first])[i] = sums[i];
    }
    for (; first < out.size(); ++first) {
        out[first] = 0;
        for (size_t k = 0; k < taps.size(); ++k)
            out[first] += taps[k] * in[first + k * stride];
    }
}

AMC_SIMD_CLONES double mean_power(std::span<const gr_complex> samples)
{
    // Doubles hold the square of any float, however large or small.
    const float* values = reals(samples.data());
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
    for (size_t i = 0; i < 2 * samples.size(); ++i)
        sum += static_cast<double>(values[i]) * values[i];
    size_t count = samples.size();
    if (!std::isfinite(sum)) {
        sum = 0;
        for (const std::complex<double> sample : samples) {
            if (std::isfinite(std::norm(sample)))
                sum += std::norm(sample);
            else
                --count;
        }
    }
    return count == 0 ? 0 : sum / static_cast<double>(count);
}

void set_level(std::span<gr_complex> samples, double level)
{
    if (const double power = mean_power(samples); power > 0)
        volk_32f_s32f_multiply_32f(reals(samples.data()), reals(samples.data()),
                                   static_cast<float>(level / std::sqrt(power)),
                                   2 * samples.size());
}

void rotate(std::span<gr_complex> samples, double turns, double frequency)
{
    auto phase = gr_complex(std::polar(1.0, 2 * std::numbers::pi * turns));
    const auto step = gr_complex(std::polar(1.0, 2 * std::numbers::pi * frequency));
#if VOLK_VERSION >= 030100
    volk_32fc_s32fc_x2_rotator2_32fc_u(samples.data(), samples.data(), &step, &phase,
                                       samples.size());
#else
    volk_32fc_s32fc_x2_rotator_32fc_u(samples.data(), samples.data(), step, &phase,
                                      samples.size());
#endif
}

double sinc(double x) { return boost::math::sinc_pi(std::numbers::pi * x); }

std::vector<float> low_pass(int count, double cutoff)
{
    std::vector<float> taps = fft::window::hamming(count);
    for (int k = 0; k < count; ++k)
        taps[k] *=
            static_cast<float>(2 * cutoff * sinc(2 * cutoff * (k - (count - 1) / 2.0)));
    return taps;
}

std::vector<float> interpolator(double fraction)
{
    // A sinc under a Kaiser window that moves with it.
    constexpr double beta = 7;
    std::vector<float> taps(interpolator_length);
    for (int k = 0; k < interpolator_length; ++k) {
        const double t = k - interpolator_lead - fraction;
        const double edge = t / (interpolator_length / 2.0);
        const double window = std::cyl_bessel_i(0, beta * std::sqrt(1 - edge * edge));
        taps[k] = static_cast<float>(sinc(t) * window / std::cyl_bessel_i(0, beta));
    }
    return taps;
}

} // namespace gr::amc
