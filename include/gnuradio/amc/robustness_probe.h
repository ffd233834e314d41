// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/amc/block.h>
#include <gnuradio/amc/model.h>

namespace gr::amc {

struct probe_options {
    //! What to write when the stream ends: a JSON file, or a page if it ends in .html.
    std::string report;
    double interval = 0.5;          //!< the least time between messages, in seconds
    std::string python = "python3"; //!< draws the page
    bool keep_up = false;           //!< drop frames sooner than hold up the source
};

/*!
 * \brief Measures what a perturbation does to a model's decisions.
 *
 * The inputs are the clean stream, the perturbed one and, optionally, the perturbed one
 * after a channel. The port `summary` gives the figures so far, and once more at the end.
 */
class AMC_API robustness_probe : virtual public live_block
{
public:
    using sptr = std::shared_ptr<robustness_probe>;

    static sptr make(const model& classifier = model(),
                     const probe_options& options = {});

    //! The figures so far, as JSON. docs/blocks.md lists them.
    virtual std::string summary() const = 0;
    //! Forgets the frames so far.
    virtual void reset() = 0;
};

} // namespace gr::amc
