// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_type.h"

#include "base/error.h"
#include "base/labels.h"

#include <volk/volk.h>

#include <bit>
#include <cmath>
#include <cstring>

namespace gr::amc {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Stored>
void convert(const char* in, std::span<float> out, float full)
{
    const float gain = 1 / full;
    for (size_t i = 0; i < out.size(); ++i) {
        Stored value{};
        std::memcpy(&value, in + i * sizeof value, sizeof value);
        out[i] = static_cast<float>(value) * gain;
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

//! Takes half the range off unsigned integers, which makes them signed ones.
void centre(std::span<char> in, int bytes)
{
    uint64_t tops = 0;
    for (int bit = 8 * bytes - 1; bit < 64; bit += 8 * bytes)
        tops |= uint64_t{ 1 } << bit;
    for (size_t at = 0; at < in.size(); at += sizeof tops) {
        uint64_t word = 0;
        std::memcpy(&word, in.data() + at, sizeof word);
        word ^= tops;
        std::memcpy(in.data() + at, &word, sizeof word);
    }
}

//! `in` is little-endian, and has 8 bytes to spare after it.
void decode(char kind, int bytes, char* in, std::span<float> out, bool scaled)
{
    const float full = scaled && kind != 'f' ? std::ldexp(1.F, 8 * bytes - 1) : 1;
    if (scaled && kind == 'u') {
        centre({ in, bytes * out.size() }, bytes);
        kind = 'i';
    }
    switch (kind << 8 | bytes) {
    case 'i' << 8 | 1:
        return volk_8i_s32f_convert_32f_u(out.data(), reinterpret_cast<int8_t*>(in), full,
                                          out.size());
    case 'i' << 8 | 2:
        return volk_16i_s32f_convert_32f_u(out.data(), reinterpret_cast<int16_t*>(in),
                                           full, out.size());
    case 'i' << 8 | 3:
        for (size_t i = 0; i < out.size(); ++i) {
            uint32_t word = 0;
            std::memcpy(&word, in + 3 * i, sizeof word);
            out[i] =
                static_cast<float>(static_cast<int32_t>(word << 8)) * (1 / (256 * full));
        }
        return;
    case 'i' << 8 | 4:
        return convert<int32_t>(in, out, full);
    case 'i' << 8 | 8:
        return convert<int64_t>(in, out, full);
    case 'u' << 8 | 1:
        return convert<uint8_t>(in, out, full);
    case 'u' << 8 | 2:
        return convert<uint16_t>(in, out, full);
    case 'u' << 8 | 4:
        return convert<uint32_t>(in, out, full);
    case 'u' << 8 | 8:
        return convert<uint64_t>(in, out, full);
    case 'f' << 8 | 2:
        for (size_t i = 0; i < out.size(); ++i)
            out[i] = from_half(in + 2 * i);
        return;
    case 'f' << 8 | 4:
        return convert<float>(in, out, full);
    default:
        return convert<double>(in, out, full);
    }
}

void swap_bytes(char* values, int bytes, size_t count)
{
    switch (bytes) {
    case 2:
        return volk_16u_byteswap(reinterpret_cast<uint16_t*>(values), count);
    case 4:
        return volk_32u_byteswap(reinterpret_cast<uint32_t*>(values), count);
    case 8:
        return volk_64u_byteswap(reinterpret_cast<uint64_t*>(values), count);
    default:
        for (size_t i = 0; i < count; ++i)
            std::reverse(values + i * bytes, values + (i + 1) * bytes);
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
    thread_local std::vector<char> buffer(most_bytes + 8);
    while (!out.empty()) {
        const size_t count = std::min(out.size(), most_bytes / bytes);
        from.read(first * bytes, { buffer.data(), count * bytes });
        if (big_endian)
            swap_bytes(buffer.data(), bytes, count);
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
