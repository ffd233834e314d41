// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/amc/block.h>

#include <mutex>
#include <span>

namespace gr::amc {

//! Whole frames, the same number on each input; or a stream's partial last frame.
struct frame_batch {
    std::vector<const gr_complex*> inputs;
    std::vector<uint64_t> offsets; //!< of the first sample on each input
    int64_t samples;
};

/*!
 * The frame batcher that the blocks share. It hands over whatever whole frames have
 * arrived, so a batch grows only while the block is busy and no frame waits for another.
 * It sees the end of the stream, and turns an exception into error().
 */
class frame_block : virtual public amc::block
{
public:
    std::string error() const override;

    bool start() override;
    bool stop() override;
    void forecast(int noutput_items, gr_vector_int& required) override;
    int general_work(int noutput_items,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& input_items,
                     gr_vector_void_star& output_items) override;

protected:
    frame_block(int frame_length, int most_frames);

    virtual void process(const frame_batch& batch) = 0;
    //! The last call for a stream. `tail` is shorter than a frame, and may be empty.
    virtual void finish(const frame_batch& tail) = 0;

    //! A batch's tags on one input, in order of offset.
    std::vector<tag_t> tags(const frame_batch& batch, int input);
    //! Where process() and finish() put each output's samples. It is empty on entry.
    std::vector<gr_complex>& output(int port) { return d_pending[port]; }
    int output_count() const { return static_cast<int>(d_pending.size()); }
    //! Tags each output, `position` samples after the start of output().
    void add_tag(int64_t position, tag_t tag);

    void fail(const std::exception& cause);

    const int d_frame_length;

private:
    int held(int input);
    bool ended();
    void check_marks(const frame_batch& batch);
    void take(const gr_vector_int& available, const gr_vector_const_void_star& items);
    int send(int room, gr_vector_void_star& items);
    bool has_pending() const { return !d_pending.empty() && !d_pending[0].empty(); }

    const int d_most_samples;
    std::vector<uint64_t> d_next; //!< the first sample not yet processed, on each input
    std::vector<std::vector<gr_complex>> d_pending;
    size_t d_sent = 0;
    bool d_finished = false, d_warned = false;

    mutable std::mutex d_error_mutex;
    std::string d_error;
};

} // namespace gr::amc
