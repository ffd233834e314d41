// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/amc/api.h>
#include <gnuradio/sync_block.h>

#include <optional>

namespace gr::amc {

struct signal_options {
    std::string profile;              //!< empty for the default model's
    std::vector<std::string> classes; //!< taken in turn; empty for all
    std::optional<double> snr_db;     //!< with neither SNR, the signal is noiseless
    std::optional<double> snr_label;
    uint64_t seed = 0;
};

/*!
 * \brief Synthetic frames of known modulation.
 *
 * Each frame is drawn afresh, and tagged with its `label` and its true `snr_db`.
 */
class AMC_API signal_source : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<signal_source>;

    /*!
     * \param frames how many to make; 0 for no end
     * \param repeat how many frames of a class come before the next class
     */
    static sptr
    make(const signal_options& options = {}, uint64_t frames = 0, int repeat = 1);

    virtual void set_classes(const std::vector<std::string>& classes) = 0;
    //! Replaces an snr_label, if one was given.
    virtual void set_snr_db(double snr_db) = 0;

    //! Why the block ended its stream early; empty if it has not.
    virtual std::string error() const = 0;
};

} // namespace gr::amc
