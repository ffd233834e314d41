// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/amc/block.h>
#include <gnuradio/amc/channel_options.h>

namespace gr::amc {

/*!
 * \brief Fading, clock and carrier offsets, and white Gaussian noise at a stated SNR.
 *
 * The output is aligned with the input and as long, but for a sample-rate offset.
 */
class AMC_API channel : virtual public amc::block
{
public:
    using sptr = std::shared_ptr<channel>;

    static sptr make(const channel_options& options = {});

    //! Replaces a noise_power, if one was given.
    virtual void set_snr_db(double snr_db) = 0;
    virtual void set_noise_power(double noise_power) = 0;
};

} // namespace gr::amc
