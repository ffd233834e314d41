// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/tuner/bands.h"
#include "signal/tuner/features.h"

namespace gr::amc::tuning {

//! Input samples.
struct period {
    int64_t first = 0, end = 0;

    int64_t length() const { return end - first; }
};

struct activity {
    std::vector<period> runs; //!< none if the power is steady
    period strongest;
    double blur = 0;        //!< in samples: shorter gaps may be chance
    double quiet_power = 0; //!< between the runs
    bool faint = false;     //!< the runs add little to its energy
};

//! When a band of this width is louder than at its quietest.
activity find_activity(const view& seen, double bandwidth);

//! The view with its runs turned down to the level between them.
view levelled(view seen, const activity& heard);

//! Joins runs that are less than `gap` apart.
std::vector<period> joined(const std::vector<period>& runs, double gap);

} // namespace gr::amc::tuning
