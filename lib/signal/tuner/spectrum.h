// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/fourier.h"

#include <algorithm>
#include <span>
#include <vector>

namespace gr::amc::tuning {

//! In cycles a sample. It may lie across half the sample rate.
struct band {
    double low = -0.5, high = 0.5;

    bool operator==(const band&) const = default;
    double width() const { return high - low; }
    double centre() const { return (low + high) / 2; }
    //! With this share of its width added on each side.
    band widened(double share) const
    {
        return { low - share * width(), high + share * width() };
    }
    band within(const band& limits) const
    {
        return { std::max(low, limits.low), std::min(high, limits.high) };
    }
    band hull(const band& other) const
    {
        return { std::min(low, other.low), std::max(high, other.high) };
    }
    bool holds(double frequency) const { return frequency >= low && frequency <= high; }
    static band around(double centre, double width)
    {
        return { centre - width / 2, centre + width / 2 };
    }
};

//! A band, moved to zero and resampled.
struct view {
    wave x;
    double centre = 0;          //!< in cycles an input sample
    double step = 1;            //!< the input samples in one of these
    int64_t first = 0, end = 0; //!< the part that is at its true level

    std::span<const gr_complex> valid() const
    {
        return std::span(x).subspan(first, end - first);
    }
};

//! One transform of some samples, from which any band can be measured or cut out.
class spectrum
{
public:
    //! The ends fade, or a strong carrier would leak over the whole band.
    static int64_t fade_length(int64_t samples) { return samples / 128; }

    explicit spectrum(std::span<const gr_complex> samples);

    double length() const { return static_cast<double>(d_length); }
    //! The samples' power in a band.
    double power(const band& part) const;
    double density(const band& part) const { return power(part) / part.width(); }
    //! The densities in equal parts of a band.
    std::vector<double> cells(const band& range, int count) const;
    //! Where the shares from `tail` to 1 - `tail` of a band's power above `floor` lie.
    band middle(const band& range, double floor, double tail) const;
    //! Whether any one frequency stands far over a band's mean.
    bool has_line(const band& range) const;

    //! Flat in `pass`, and silent outside `stop` and in `hole`, at a rate of `rate` or
    //! more.
    view zoom(const band& pass,
              const band& stop,
              double rate,
              const band& hole = { 0, 0 }) const;

private:
    double bins() const { return static_cast<double>(d_bins.size()); }
    gr_complex bin(int64_t index) const { return d_bins[index & (d_bins.size() - 1)]; }
    double below(double frequency) const;

    int64_t d_length;
    wave d_bins;
    scratch<double> d_sums; //!< the power below each bin
};

//! The value that this share of `values` lie below.
template <class Value>
Value quantile(std::vector<Value> values, double share)
{
    const auto at = values.begin() + static_cast<int64_t>(share * (values.size() - 1));
    std::ranges::nth_element(values, at);
    return *at;
}

/*!
 * The mean of `count` powers of noise that is `sigmas` standard deviations unusual, as a
 * multiple of the true mean (Wilson and Hilferty's approximation).
 */
inline double noise_bound(double count, double sigmas)
{
    const double spread = 1 / (9 * std::max(count, 1.0));
    return std::pow(1 - spread + sigmas * std::sqrt(spread), 3);
}

} // namespace gr::amc::tuning
