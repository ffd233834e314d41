// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_type.h"

#include "base/error.h"
#include "io/labels.h"

#include <bit>
#include <cmath>
#include <cstring>

#if defined(__x86_64__)
#define AMC_EACH_WIDTH [[gnu::target_clones("arch=x86-64-v4", "avx2", "default")]]
#else
#define AMC_EACH_WIDTH
#endif

namespace gr::amc {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Stored>
[[gnu::always_inline]] inline void
convert(const char* in, std::span<float> out, float centre, float gain)
{
    float* const values = out.data();
    const size_t count = out.size();
#pragma omp simd
    for (size_t i = 0; i < count; ++i) {
        using unaligned [[gnu::may_alias, gnu::aligned(1)]] = Stored;
        values[i] =
            (static_cast<float>(reinterpret_cast<const unaligned*>(in)[i]) - centre) *
            gain;
    }
}

float from_half(const char* in)
{
    uint16_t bits = 0;
    std::memcpy(&bits, in, sizeof bits);
    const int exponent = bits >> 10 & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    const float size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                       : exponent == 0 ? std::ldexp(fraction, -24)
                                       : std::ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 != 0 ? -size : size;
}

//! `in` is little-endian, and has a byte to spare after it.
AMC_EACH_WIDTH void
decode(char kind, int bytes, const char* in, std::span<float> out, bool scaled)
{
    const float full = scaled && kind != 'f' ? std::ldexp(1.F, 8 * bytes - 1) : 1;
    const float centre = scaled && kind == 'u' ? full : 0, gain = 1 / full;
    switch (kind << 8 | bytes) {
    case 'i' << 8 | 1:
        return convert<int8_t>(in, out, centre, gain);
    case 'u' << 8 | 1:
        return convert<uint8_t>(in, out, centre, gain);
    case 'i' << 8 | 2:
        return convert<int16_t>(in, out, centre, gain);
    case 'u' << 8 | 2:
        return convert<uint16_t>(in, out, centre, gain);
    case 'i' << 8 | 4:
        return convert<int32_t>(in, out, centre, gain);
    case 'i' << 8 | 8:
        return convert<int64_t>(in, out, centre, gain);
    case 'u' << 8 | 8:
        return convert<uint64_t>(in, out, centre, gain);
    case 'f' << 8 | 4:
        return convert<float>(in, out, centre, gain);
    case 'f' << 8 | 8:
        return convert<double>(in, out, centre, gain);
    case 'f' << 8 | 2:
        for (size_t i = 0; i < out.size(); ++i)
            out[i] = from_half(in + 2 * i);
        return;
    case 'u' << 8 | 4: // centred before it is rounded, or a weak signal would be lost
    case 'i' << 8 | 3:
        for (size_t i = 0; i < out.size(); ++i) {
            uint32_t word = 0;
            std::memcpy(&word, in + bytes * i, sizeof word);
            const double value =
                bytes == 3 ? static_cast<int32_t>(word << 8) / 256.0 : word;
            out[i] = static_cast<float>(value - centre) * gain;
        }
        return;
    default:
        return;
    }
}

} // namespace

void number_type::read(const byte_range& from,
                       int64_t first,
                       std::span<float> out,
                       bool scaled) const
{
    if (kind == 'f' && bytes == 4 && !big_endian)
        return from.read(4 * first,
                         { reinterpret_cast<char*>(out.data()), out.size_bytes() });
    // Small enough to stay in the cache between the read and the conversion.
    constexpr size_t most_bytes = 1 << 16;
    thread_local std::vector<char> buffer(most_bytes + 1);
    while (!out.empty()) {
        const size_t count = std::min(out.size(), most_bytes / bytes);
        from.read(first * bytes, { buffer.data(), count * bytes });
        if (big_endian)
            for (size_t i = 0; i < count; ++i)
                std::reverse(&buffer[i * bytes], &buffer[(i + 1) * bytes]);
        decode(kind, bytes, buffer.data(), out.first(count), scaled);
        out = out.subspan(count);
        first += static_cast<int64_t>(count);
    }
}

std::optional<sample_type> sample_type::parse(const std::string& name)
{
    std::string rest = lower_case(name);
    const bool big_endian = rest.ends_with("_be");
    if (big_endian || rest.ends_with("_le"))
        rest.resize(rest.size() - 3);
    if (rest.size() < 3)
        return {};
    if (rest[1] == 'c') // UHD's order
        std::swap(rest[0], rest[1]);
    if (rest[1] == 's')
        rest[1] = 'i';
    constexpr std::string_view numbers[] = { "f32", "f64", "i32", "i16",
                                             "u32", "u16", "i8",  "u8" };
    if ((rest[0] != 'c' && rest[0] != 'r') ||
        std::ranges::count(numbers, rest.substr(1)) == 0)
        return {};
    return sample_type{ rest[0] == 'c',
                        { rest[1], std::stoi(rest.substr(2)) / 8, big_endian } };
}

std::string sample_type::name() const
{
    return text(complex ? 'c' : 'r', number.kind, 8 * number.bytes,
                number.big_endian ? "_be" : "");
}

} // namespace gr::amc
