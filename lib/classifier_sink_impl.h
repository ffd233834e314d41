// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "frame_block.h"
#include "radio_state.h"

#include <gnuradio/amc/classifier_sink.h>

#include <atomic>
#include <chrono>

namespace gr::amc {

class classifier_sink_impl : public classifier_sink, public frame_block
{
public:
    classifier_sink_impl(const model& classifier, const classifier_options& options);

    std::vector<std::string> labels() const override { return d_model.labels(); }
    std::map<std::string, uint64_t> counts() const override;
    void set_min_confidence(double min_confidence) override;

private:
    void process(const frame_batch& batch) override;
    void finish(const frame_batch&) override {}
    void decide(std::span<const float> logits, uint64_t offset);
    void print(const pmt::pmt_t& label, double confidence, uint64_t offset);

    model d_model;
    bool d_verbose;
    std::atomic<double> d_min_confidence;
    std::vector<pmt::pmt_t> d_names; //!< "invalid", then the classes
    const pmt::pmt_t d_unknown = pmt::mp("unknown");
    std::vector<std::atomic<uint64_t>> d_counts;
    radio_state d_radio;

    pmt::pmt_t d_printed;
    std::chrono::steady_clock::time_point d_console_free; //!< paces the console
};

} // namespace gr::amc
