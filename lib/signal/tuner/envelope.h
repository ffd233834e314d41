// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/dsp.h"
#include "signal/tuner/bursts.h"

#include <numeric>

namespace gr::amc::tuning {

//! The power in short blocks, which hold about so many independent samples each.
class envelope
{
public:
    //! \param bandwidth in cycles for each of these samples
    envelope(sample_span x, double bandwidth, double independent)
        : d_count(std::ssize(x)),
          d_block(std::max<int64_t>(1, std::llround(independent / bandwidth))),
          d_sums(x.size() / d_block + 1)
    {
        const float* values = reals(x.data());
        for (int64_t i = 0; i < size(); ++i, values += 2 * d_block)
            d_sums[i + 1] =
                d_sums[i] + std::inner_product(values, values + 2 * d_block, values, 0.F);
    }

    int64_t size() const { return std::ssize(d_sums) - 1; }
    int64_t block() const { return d_block; }
    double mean(int64_t first, int64_t end) const
    {
        first = std::max<int64_t>(first, 0), end = std::min(end, size());
        return (d_sums[end] - d_sums[first]) /
               static_cast<double>((end - first) * d_block);
    }
    //! The means over `length` blocks, around every `hop`th.
    std::vector<double> smoothed(int64_t length, int64_t hop) const
    {
        std::vector<double> out((size() + hop - 1) / hop);
        for (int64_t i = 0; i < std::ssize(out); ++i) {
            const int64_t first =
                std::clamp<int64_t>(i * hop + (hop - length) / 2, 0, size() - length);
            out[i] = mean(first, first + length);
        }
        return out;
    }
    period in_input(const period& blocks, double step) const
    {
        const auto at = [&](int64_t index) {
            const int64_t sample = index >= size() ? d_count : index * d_block;
            return std::llround(static_cast<double>(sample) * step);
        };
        return { at(blocks.first), at(blocks.end) };
    }

private:
    int64_t d_count, d_block;
    std::vector<double> d_sums;
};

} // namespace gr::amc::tuning
