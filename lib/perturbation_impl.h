// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "frame_block.h"
#include "label_tracker.h"

#include <gnuradio/amc/perturbation.h>

namespace gr::amc {

class perturbation_impl : public perturbation, public frame_block
{
public:
    perturbation_impl(const model& victim,
                      const attack_options& options,
                      bool use_labels,
                      bool verify,
                      bool keep_up);

    void set_budget(double budget) override;
    void set_budget_db(double budget_db) override;
    void set_margin_db(double margin_db) override;
    void set_method(const std::string& method) override;

private:
    void process(const frame_batch& batch) override;
    void finish(const frame_batch& tail) override;
    //! Puts out the input with its tags, and nothing as the perturbation.
    void pass(const frame_batch& batch);
    //! Adds to the output that pass() made.
    void add(std::vector<gr_complex> perturbation);
    //! Applies `edit` to the options, unless that makes them wrong.
    void change(const std::function<void(attack_options&)>& edit);

    model d_model;
    bool d_use_labels, d_verify;
    bool d_marked = false; //!< this run of frames has had its tag
    label_tracker d_labels;
    std::mutex d_options_mutex;
    attack_options d_options;
};

} // namespace gr::amc
