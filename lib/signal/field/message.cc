// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/field/message.h"

#include <algorithm>

namespace gr::amc::field {
namespace {

//! Manchester, pulse-width or pulse-position coding, from random bits.
std::vector<int> line_code(int64_t count, bool by_pulses, random_stream& random)
{
    const int64_t kind = by_pulses ? random.below(3) : 0, longer = 2 + random.below(3);
    const int64_t pause = 1 + random.below(4), word = 12 + random.below(60);
    const int64_t between_words =
        by_pulses && random.chance(0.4) ? 4 + random.below(28) : 0;
    std::vector<int> out;
    for (int64_t done = 1; std::ssize(out) < count; ++done) {
        const int bit = random.chance(0.5) ? 1 : 0;
        if (kind == 0) {
            out.insert(out.end(), { bit, 1 - bit });
        } else {
            out.insert(out.end(), kind == 1 && bit == 1 ? longer : 1, 1);
            out.insert(out.end(), kind == 1 ? (bit == 1 ? 1 : longer) : pause * (1 + bit),
                       0);
        }
        if (done % word == 0)
            out.insert(out.end(), between_words, 0);
    }
    out.resize(count);
    return out;
}

} // namespace

std::vector<int> message(int64_t count, int size, bool by_pulses, random_stream& random)
{
    std::vector<int> out(count);
    for (int& symbol : out)
        symbol = static_cast<int>(random.below(size));
    if (size > 4)
        return out;
    if (size == 2 && random.chance(by_pulses ? 0.7 : 0.15))
        out = line_code(count, by_pulses, random);
    const auto overwrite = [&](int64_t first, int64_t length,
                               const std::vector<int>& pattern) {
        for (int64_t i = 0; i < length && first + i < count; ++i)
            out[first + i] = pattern[i % pattern.size()];
    };
    if (random.chance(0.4))
        overwrite(0, std::min(count / 2, 16 + random.below(200)),
                  { 0, by_pulses || size == 2 ? size - 1
                                              : 2 + static_cast<int>(random.below(2)) });
    if (size == 2 && random.chance(0.3)) {
        std::vector<int> idle = { 0, 1, 1, 1, 1, 1, 1, 1 }; // HDLC's flag, after NRZI
        if (random.chance(0.5)) {
            idle.resize(size_t{ 8 } << random.below(2));
            std::generate(idle.begin() + 2, idle.end(), [&] { return random.below(2); });
        }
        overwrite(random.below(count), random.below(count), idle);
    }
    return out;
}

} // namespace gr::amc::field
