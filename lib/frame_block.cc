// SPDX-License-Identifier: GPL-3.0-or-later
#include "frame_block.h"

#include "base/interrupt.h"
#include "keys.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

#include <boost/thread/thread.hpp>

#include <algorithm>

namespace gr::amc {

frame_block::frame_block(int frame_length, int most_frames)
    : d_frame_length(frame_length), d_most_samples(frame_length * most_frames)
{
    set_tag_propagation_policy(TPP_DONT);
    // GNU Radio sizes the buffer before a block by the block's decimation. So, while the
    // flowgraph is not running, we claim one that makes room for two batches.
    set_relative_rate(1, d_most_samples);
}

bool frame_block::start()
{
    set_relative_rate(1, 1);
    d_next.resize(detail()->ninputs());
    if (std::ssize(d_pending) != detail()->noutputs()) {
        const size_t waiting = d_pending.empty() ? 0 : d_pending[0].size();
        d_pending.resize(detail()->noutputs(), std::vector<gr_complex>(waiting));
    }
    d_finished = d_finished && has_pending();
    return true;
}

bool frame_block::stop()
{
    set_relative_rate(1, d_most_samples);
    return true;
}

std::string frame_block::error() const
{
    const std::scoped_lock lock(d_error_mutex);
    return d_error;
}

void frame_block::fail(const std::exception& cause)
{
    d_logger->error("{}", cause.what());
    const std::scoped_lock lock(d_error_mutex);
    d_error = cause.what();
}

/*
 * The scheduler ends a sink without calling it once its input is empty. So the last
 * sample processed stays in the buffer, which earns one more call, for finish().
 */
int frame_block::held(int input)
{
    return nitems_read(input) + 1 == d_next[input] ? 1 : 0;
}

bool frame_block::ended()
{
    for (int i = 0; i < std::ssize(d_next); ++i) {
        const auto reader = detail()->input(i);
        const int old = held(i);
        const gr::thread::scoped_lock lock(*reader->mutex());
        if (reader->done() && reader->items_available() - old < d_frame_length)
            return true;
    }
    return false;
}

void frame_block::forecast(int, gr_vector_int& required)
{
    const bool needs_input = !has_pending() && !d_finished && !ended();
    for (int i = 0; i < std::ssize(required); ++i)
        required[i] = needs_input ? d_frame_length + held(i) : 0;
}

void frame_block::check_marks(const frame_batch& batch)
{
    std::vector<tag_t> marks;
    get_tags_in_range(marks, 0, batch.offsets[0], batch.offsets[0] + batch.samples,
                      keys().frame_length);
    for (const tag_t& mark : marks)
        if (pmt::is_integer(mark.value) &&
            pmt::to_long(mark.value) % d_frame_length != 0 &&
            !std::exchange(d_warned, true))
            d_logger->warn("the input is frames of {} samples, so frames of {} will span "
                           "unrelated signals",
                           pmt::to_long(mark.value), d_frame_length);
}

void frame_block::take(const gr_vector_int& available,
                       const gr_vector_const_void_star& items)
{
    frame_batch batch{ .samples = d_most_samples };
    const int inputs = static_cast<int>(items.size());
    for (int i = 0; i < inputs; ++i) {
        batch.inputs.push_back(static_cast<const gr_complex*>(items[i]) + held(i));
        batch.offsets.push_back(nitems_read(i) + held(i));
        batch.samples = std::min<int64_t>(batch.samples, available[i] - held(i));
    }
    if (batch.samples >= d_frame_length) {
        batch.samples -= batch.samples % d_frame_length;
        check_marks(batch);
        process(batch);
    } else if (const auto reader = detail()->input(0);
               ended() && (inputs > 1 || available[0] == reader->items_available())) {
        finish(batch);
        d_finished = true;
    } else {
        return; // the last samples came after the scheduler counted
    }
    for (int i = 0; i < inputs; ++i) {
        d_next[i] = batch.offsets[i] + batch.samples;
        consume(i, static_cast<int>(d_next[i] - nitems_read(i)) - (d_finished ? 0 : 1));
    }
}

int frame_block::send(int room, gr_vector_void_star& items)
{
    if (!has_pending())
        return d_finished ? WORK_DONE : 0;
    const size_t count = std::min<size_t>(room, d_pending[0].size() - d_sent);
    for (size_t port = 0; port < d_pending.size(); ++port)
        std::copy_n(&d_pending[port][d_sent], count,
                    static_cast<gr_complex*>(items[port]));
    d_sent += count;
    if (d_sent == d_pending[0].size()) {
        d_sent = 0;
        for (auto& samples : d_pending)
            samples.clear();
    }
    return static_cast<int>(count);
}

int frame_block::general_work(int noutput_items,
                              gr_vector_int& ninput_items,
                              gr_vector_const_void_star& input_items,
                              gr_vector_void_star& output_items)
{
    // A stop throws boost::thread_interrupted, which is no std::exception.
    const interrupt_scope stoppable([] { boost::this_thread::interruption_point(); });
    try {
        if (!has_pending() && !d_finished)
            take(ninput_items, input_items);
    } catch (const std::exception& cause) {
        fail(cause);
        return WORK_DONE;
    }
    return send(noutput_items, output_items);
}

std::vector<tag_t> frame_block::tags(const frame_batch& batch, int input)
{
    std::vector<tag_t> found;
    get_tags_in_range(found, input, batch.offsets[input],
                      batch.offsets[input] + batch.samples);
    std::ranges::stable_sort(found, {}, &tag_t::offset);
    return found;
}

void frame_block::add_tag(int64_t position, tag_t tag)
{
    for (int port = 0; port < output_count(); ++port) {
        tag.offset = nitems_written(port) + std::max<int64_t>(position, 0);
        add_item_tag(port, tag);
    }
}

} // namespace gr::amc
