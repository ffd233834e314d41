// SPDX-License-Identifier: GPL-3.0-or-later
#include "classifier_sink_impl.h"

#include "base/error.h"
#include "keys.h"
#include "metrics/decision.h"

#include <gnuradio/io_signature.h>

#include <iostream>

namespace gr::amc {

classifier_sink::sptr classifier_sink::make(const model& classifier,
                                            const classifier_options& options)
{
    return gnuradio::make_block_sptr<classifier_sink_impl>(classifier, options);
}

classifier_sink_impl::classifier_sink_impl(const model& classifier,
                                           const classifier_options& options)
    : gr::block("classifier_sink",
                io_signature::make(1, 1, sizeof(gr_complex)),
                io_signature::make(0, 0, 0)),
      frame_block(classifier.frame_length(), classifier.batch()),
      d_model(classifier),
      d_verbose(options.verbose),
      d_names{ pmt::mp("invalid") },
      d_counts(classifier.labels().size() + 1)
{
    classifier_sink_impl::set_min_confidence(options.min_confidence);
    for (const auto& label : classifier.labels())
        d_names.push_back(pmt::mp(label));
    message_port_register_out(keys().decision);
}

void classifier_sink_impl::set_min_confidence(double min_confidence)
{
    require(min_confidence >= 0 && min_confidence <= 1, "min_confidence is ",
            min_confidence, ": give a probability from 0 to 1");
    d_min_confidence = min_confidence;
}

std::map<std::string, uint64_t> classifier_sink_impl::counts() const
{
    std::map<std::string, uint64_t> out;
    for (size_t i = 0; i < d_counts.size(); ++i)
        if (d_counts[i] > 0)
            out[pmt::symbol_to_string(d_names[i])] += d_counts[i];
    return out;
}

void classifier_sink_impl::process(const frame_batch& batch)
{
    const int64_t frames = batch.samples / d_frame_length;
    const size_t classes = d_model.labels().size();
    const auto logits = d_model.logits(batch.inputs[0], frames);
    const auto found = tags(batch, 0);
    auto tag = found.begin();
    for (int64_t i = 0; i < frames; ++i) {
        const uint64_t offset = batch.offsets[0] + i * d_frame_length;
        for (; tag != found.end() && tag->offset <= offset; ++tag)
            d_radio.update(*tag);
        decide({ &logits[i * classes], classes }, offset);
    }
    for (; tag != found.end(); ++tag)
        d_radio.update(*tag);
}

void classifier_sink_impl::decide(std::span<const float> logits, uint64_t offset)
{
    const int best = likeliest(logits);
    const auto shares = probabilities(logits);
    const double confidence = best < 0 ? 0 : shares[best];
    const pmt::pmt_t& label =
        best >= 0 && confidence < d_min_confidence ? d_unknown : d_names[best + 1];
    ++d_counts[best + 1];
    const key_names& key = keys();
    const pmt::pmt_t decision =
        make_dict({ { key.label, label },
                    { key.best, d_names[best + 1] },
                    { key.confidence, pmt::from_double(confidence) },
                    { key.offset, pmt::from_uint64(offset) },
                    { key.probabilities, pmt::init_f32vector(shares.size(), shares) } });
    message_port_pub(key.decision, d_radio.describe(offset, decision));
    if (d_verbose && label != d_printed)
        print(label, confidence, offset);
}

void classifier_sink_impl::print(const pmt::pmt_t& label,
                                 double confidence,
                                 uint64_t offset)
{
    // Ten lines a second after a first hundred, so that a flickering label floods
    // nothing.
    using namespace std::chrono_literals;
    const auto now = std::chrono::steady_clock::now();
    if (d_console_free > now + 10s)
        return;
    d_console_free = std::max(d_console_free, now) + 100ms;
    d_printed = label;
    std::cout << text(alias(), ": ", pmt::symbol_to_string(label), " (",
                      std::lround(100 * confidence), " %) from sample ", offset, "\n")
              << std::flush;
}

} // namespace gr::amc
