// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/amc/api.h>
#include <gnuradio/block.h>

namespace gr::amc {

/*!
 * \brief A block that cuts its input into frames.
 *
 * Frames are counted from the first sample. The block takes all the whole frames that
 * have arrived as one batch, and never waits for more.
 */
class AMC_API block : virtual public gr::block
{
public:
    //! Why the block ended its stream early; empty if it has not.
    virtual std::string error() const = 0;
};

} // namespace gr::amc
