// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/tags.h>

#include <optional>

namespace gr::amc {

//! Follows a radio's rx_time, rx_rate and rx_freq tags. None of them is needed.
class radio_state
{
public:
    //! Ignores other tags, and malformed ones.
    void update(const tag_t& tag);

    //! Adds `time` and `frequency` for a sample, where they are known.
    pmt::pmt_t describe(uint64_t offset, pmt::pmt_t dictionary) const;

private:
    //! Whole and fractional seconds stay apart: one double cannot hold both.
    struct moment {
        uint64_t offset, seconds;
        double fraction;
    };
    std::optional<moment> at(uint64_t offset) const;

    std::optional<moment> d_time;
    std::optional<double> d_rate, d_frequency;
};

} // namespace gr::amc
