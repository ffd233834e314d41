// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/amc/api.h>
#include <gnuradio/block.h>

#include <map>

namespace gr::amc {

/*!
 * \brief A block that cuts its input into frames.
 *
 * Frames are counted from the first sample, and anew from each retune or overflow. The
 * block takes all the whole frames that have arrived as one batch, and never waits for
 * more.
 */
class AMC_API block : virtual public gr::block
{
public:
    //! Why the block ended its stream early; empty if it has not.
    virtual std::string error() const = 0;
};

//! A block that can drop frames sooner than hold up a radio.
class AMC_API live_block : virtual public block
{
public:
    /*!
     * The input's frames: `seen`, which is the sum of `classified` (`tuned`, in the
     * tuner), `dropped` and `waiting`. In keep-up mode the port `counts` gives the same
     * each second.
     */
    virtual std::map<std::string, uint64_t> frame_counts() const = 0;
};

} // namespace gr::amc
