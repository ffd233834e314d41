// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/tuner/spectrum.h"

namespace gr::amc::tuning {

//! A band that may hold a signal.
struct candidate {
    tuning::band band;
    tuning::band room; //!< how far a filter may reach without meeting a neighbour
    double floor = 0;  //!< the density of the noise under it

    //! The band, with skirts for what lies under the noise.
    tuning::band reach() const { return band.widened(0.4).within(room); }
    //! The width of white noise that zoom() lets through.
    double noise_width() const { return band.widened(0.22).within(room).width(); }
    view zoom(const spectrum& all, double rate) const
    {
        return all.zoom(band.widened(0.12).within(room), reach(), rate);
    }
    //! Whether it is too narrow to carry anything in so short a time.
    bool is_bare(const spectrum& all) const { return band.width() * all.length() < 10; }
    //! It is a slow signal, or only a line that drifts or comes and goes.
    bool is_thin(const spectrum& all) const { return band.width() * all.length() < 80; }
};

//! The density that a tenth of a band lies under.
double noise_floor(const spectrum& all, const band& range);

/*!
 * What stands above the floor in `within.band`, roughly from the strongest down. Noise
 * that a receiver has filtered is among them.
 */
std::vector<candidate> find_bands(const spectrum& all, const candidate& within);

} // namespace gr::amc::tuning
