// SPDX-License-Identifier: GPL-3.0-or-later
// GNU Radio's wrapper times each new size, which takes seconds for the large ones.
#include "signal/fourier.h"

#include <fftw3.h>
#include <gnuradio/fft/fft.h>

#include <map>

namespace gr::amc {
namespace {

wave transform(const wave& in, int sign)
{
    wave out(in.size());
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): FFTW leaves it as it is
    auto* const from =
        reinterpret_cast<fftwf_complex*>(const_cast<gr_complex*>(in.data()));
    auto* const to = reinterpret_cast<fftwf_complex*>(out.data());
    static auto& plans = *new std::map<std::pair<size_t, int>, fftwf_plan>;
    std::unique_lock lock(fft::planner::mutex());
    fftwf_plan& kept = plans[{ in.size(), sign }];
    if (kept == nullptr)
        kept =
            fftwf_plan_dft_1d(static_cast<int>(in.size()), from, to, sign, FFTW_ESTIMATE);
    lock.unlock();
    fftwf_execute_dft(kept, from, to);
    return out;
}

} // namespace

std::pmr::memory_resource& scratch_memory()
{
    thread_local std::pmr::unsynchronized_pool_resource pool(
        { .max_blocks_per_chunk = 4, .largest_required_pool_block = 1 << 22 });
    return pool;
}

wave to_frequency(const wave& samples) { return transform(samples, FFTW_FORWARD); }
wave to_time(const wave& bins) { return transform(bins, FFTW_BACKWARD); }

} // namespace gr::amc
