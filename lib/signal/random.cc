// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/random.h"

#include "base/simd.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace gr::amc {
namespace {

constexpr int lanes = 16;
constexpr size_t chunk = 256;

//! Sixteen xoshiro128++ generators side by side (Blackman and Vigna).
struct generators {
    uint32_t a[lanes], b[lanes], c[lanes], d[lanes];
};

AMC_SIMD_CLONES void draw_bits(generators& state, uint32_t* __restrict bits)
{
    generators s = state;
    for (size_t first = 0; first < 2 * chunk; first += lanes) {
#pragma omp simd
        for (int i = 0; i < lanes; ++i) {
            bits[first + i] = std::rotl(s.a[i] + s.d[i], 7) + s.a[i];
            const uint32_t shifted = s.b[i] << 9;
            s.c[i] ^= s.a[i];
            s.d[i] ^= s.b[i];
            s.b[i] ^= s.c[i];
            s.a[i] ^= s.d[i];
            s.c[i] ^= shifted;
            s.d[i] = std::rotl(s.d[i], 11);
        }
    }
    state = s;
}

//! Box and Muller's transform, with series in place of libm so that it vectorises.
AMC_SIMD_CLONES void
to_gaussian(const uint32_t* bits, float amplitude, float* __restrict out)
{
    constexpr auto root_half = std::bit_cast<int32_t>(0.70710678F);
    for (size_t i = 0; i < chunk; ++i) {
        // u = m 2^e with m within a factor sqrt 2 of 1, and ln m = 2 atanh s.
        const float u = (static_cast<float>(int32_t(bits[i] >> 1)) + 0.5F) * 0x1p-31F;
        const int32_t e = (std::bit_cast<int32_t>(u) - root_half) >> 23;
        const auto m = std::bit_cast<float>(std::bit_cast<int32_t>(u) - e * (1 << 23));
        const float s = (m - 1) / (m + 1), s2 = s * s;
        const float log_u =
            2 * s * (1 + s2 * (1.F / 3 + s2 * (1.F / 5 + s2 * (1.F / 7)))) +
            static_cast<float>(e) * std::numbers::ln2_v<float>;
        // The angle covers half a turn, and the lowest bit picks which half.
        const uint32_t turn = bits[chunk + i];
        const auto radius = std::bit_cast<float>(
            std::bit_cast<uint32_t>(amplitude * std::sqrt(-log_u)) ^ (turn << 31));
        const float a = static_cast<float>(int32_t(turn)) * (0x1p-32F * 3.14159265F);
        const float a2 = a * a;
        float cosine = 1, sine = 1;
#pragma GCC unroll 5
        for (int k = 10; k > 0; k -= 2) {
            cosine = 1 - cosine * a2 * (1.F / static_cast<float>(k * (k - 1)));
            sine = 1 - sine * a2 * (1.F / static_cast<float>(k * (k + 1)));
        }
        out[2 * i] = radius * cosine;
        out[2 * i + 1] = radius * sine * a;
    }
}

} // namespace

random_stream::random_stream(uint64_t seed, stream use, uint64_t index) : d_state(seed)
{
    d_state = next() + static_cast<uint64_t>(use);
    d_state = next() + index;
    d_state = next();
}

uint64_t random_stream::next()
{
    // SplitMix64 (Steele, Lea and Flood).
    uint64_t z = d_state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

double random_stream::uniform(double low, double high)
{
    return low + (high - low) * static_cast<double>(next() >> 11) * 0x1p-53;
}

double random_stream::normal()
{
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(uniform(0, 2 * std::numbers::pi));
}

int64_t random_stream::below(int64_t count)
{
    return static_cast<int64_t>(uniform(0, static_cast<double>(count)));
}

void random_stream::gaussian(std::span<gr_complex> out, double power)
{
    generators state{};
    for (int i = 0; i < lanes; ++i) {
        const uint64_t first = next(), second = next();
        state.a[i] = first, state.b[i] = first >> 32;
        state.c[i] = second, state.d[i] = second >> 32;
    }
    uint32_t bits[2 * chunk];
    float values[2 * chunk];
    for (size_t done = 0; done < out.size(); done += chunk) {
        draw_bits(state, bits);
        to_gaussian(bits, static_cast<float>(std::sqrt(power)), values);
        std::copy_n(values, 2 * std::min(chunk, out.size() - done),
                    reinterpret_cast<float*>(&out[done]));
    }
}

} // namespace gr::amc
