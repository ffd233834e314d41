// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/amc/block.h>
#include <gnuradio/amc/data_options.h>

namespace gr::amc {

struct playback_options {
    bool repeat = false;
    int frame_length = 0; //!< if given, only whole frames go out
};

/*!
 * \brief The samples of a recording, a data set or a folder of them.
 *
 * They are tagged with their `label`, SNR, sample rate, frequency and time, where the
 * files give those.
 */
class AMC_API recording_source : virtual public amc::block
{
public:
    using sptr = std::shared_ptr<recording_source>;

    static sptr make(const std::string& path,
                     const playback_options& playback = {},
                     const read_options& reading = {},
                     const selection& chosen = {});

    //! That of the first recording, in Hz, if it is known.
    virtual std::optional<double> sample_rate() const = 0;
    virtual std::vector<std::string> labels() const = 0;
    //! What was doubtful, left out or cut off. It is logged too.
    virtual std::vector<std::string> warnings() const = 0;
};

} // namespace gr::amc
