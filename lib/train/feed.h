// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/radioml_file.h"
#include "model/network.h"
#include "train/train.h"

namespace gr::amc {

//! Training frames. The frame at each position depends only on the options.
class feed
{
public:
    virtual ~feed() = default;

    //! The frames from position `first` on, with labels as the network numbers them.
    virtual void fill(int64_t first, gr_complex* frames, std::span<int64_t> labels) = 0;

    //! The frames of one epoch.
    virtual int64_t size() const = 0;
    //! The mean and deviation by which the paper's networks standardise their input.
    virtual sample_moments moments() const = 0;
};

std::unique_ptr<feed>
make_feed(const train_options& options, const network& trained, int threads);

} // namespace gr::amc
