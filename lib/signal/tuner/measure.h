// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/tuner/bursts.h"
#include "signal/tuner/search.h"

namespace gr::amc::tuning {

//! A view's sample rate over its bandwidth. The symbol clock shows only above 2.2.
constexpr double oversampling = 2.6;

//! The spectrum of a period, with its fades outside it.
struct excerpt {
    excerpt(sample_span x, const period& part);

    int64_t start;
    spectrum all;
};

//! The samples of a band that are independent. A peak in its spectrum makes them fewer.
double independent_samples(const spectrum& all, const band& reach);

//! find_bands(), but only those that agree with what is known.
std::vector<candidate>
bands_in(const spectrum& all, const candidate& range, const pins& known);

//! A burst's own band, near the one in which it was heard.
std::optional<candidate> locate(const spectrum& all,
                                const candidate& heard,
                                const candidate& range,
                                const pins& known);

//! Whether a band holds more than Gaussian noise, by so many standard deviations.
bool stands_out(const spectrum& all,
                const view& seen,
                const candidate& one,
                double sigmas);
//! Whether a burst is far over `silence`, a density.
bool is_loud(const spectrum& all, const candidate& one, double silence);
//! A short burst is hard to tell from noise. A loud one has the benefit of the doubt.
bool may_be_signal(const spectrum& all, const candidate& one, double silence);

// Each adds frames of `part`, which counts from the input sample `start`, as `all` does.
void tune_signal(const spectrum& all,
                 int64_t start,
                 const period& part,
                 const candidate& one,
                 const pins& known,
                 const frame_format& format,
                 tuned_frames& out);
void tune_carrier(const spectrum& all,
                  int64_t start,
                  const period& part,
                  const candidate& one,
                  const frame_format& format,
                  tuned_frames& out);
//! One frame, which the noise fills from edge to edge.
void tune_noise(const spectrum& all,
                const period& part,
                const band& loudest,
                const frame_format& format,
                tuned_frames& out);

} // namespace gr::amc::tuning
