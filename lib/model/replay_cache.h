// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/tensors.h"

#include <functional>

namespace gr::amc {

using replay = std::function<void()>;
//! Notes what `work` launches, so that it can be launched again at once. Empty if it
//! cannot.
using recorder = std::function<replay(const std::function<void()>& work)>;

//! A recorder of CUDA graphs, on the current stream.
replay record_cuda_graph(const std::function<void()>& work);

/*!
 * Runs a function of tensors, and from the third call with the same shapes replays a
 * recording of it. A recording is tried against a plain run before it is trusted.
 */
class replay_cache
{
public:
    using tensors = std::vector<Tensor>;
    using function = std::function<tensors(const tensors&)>;

    //! With an empty recorder, every run is a plain one.
    explicit replay_cache(recorder record) : d_record(std::move(record)) {}

    //! `variant` tells apart functions whose inputs have the same shapes.
    tensors run(int64_t variant, const tensors& inputs, const function& work);

    //! Frees the recordings, and makes no more.
    void give_up();

private:
    struct recording {
        int calls = 0;
        tensors inputs, outputs; //!< the memory that each replay reads and writes
        replay again;
    };

    bool record(recording& made, const function& work, const tensors& right) const;

    recorder d_record;
    std::map<std::vector<int64_t>, recording> d_recordings;
    int d_recorded = 0;
};

} // namespace gr::amc
