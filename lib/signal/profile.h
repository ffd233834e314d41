// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/random.h"

#include <optional>
#include <string>
#include <vector>

namespace gr::amc {

//! How noisy a generated frame is. With neither figure it is noiseless.
struct noise_level {
    std::optional<double> snr_db;    //!< signal power over noise power, per sample
    std::optional<double> snr_label; //!< RadioML's label, about half of that

    void validate() const;
    //! Either figure in dB, as RadioML's frames bear it out. Infinite with neither.
    double in_db() const;
};

//! A family of synthetic signals.
struct profile {
    std::string name;
    std::vector<std::string> labels;
    int frame_length;
    double samples_per_symbol;
    //! The deviation of I and Q over all classes and SNRs.
    double deviation;
    bool tuned = false; //!< its frames are the tuner's
    /*!
     * Fills one frame, and returns its true SNR in dB. A `received` frame is the signal
     * as a real transmitter and receiver might leave it.
     */
    double (*make)(const std::string& label,
                   const noise_level&,
                   bool received,
                   random_stream&,
                   gr_complex* out);

    //! Frame number `index` of the sequence that `seed` names.
    double frame(int label,
                 const noise_level& noise,
                 uint64_t seed,
                 uint64_t index,
                 gr_complex* out) const;

    //! The indices of the named classes; of all, if none is named.
    std::vector<int> indices(const std::vector<std::string>& classes) const;
};

//! Empty means the profile of the default model.
const profile& find_profile(std::string_view name);

} // namespace gr::amc
