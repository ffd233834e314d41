// SPDX-License-Identifier: GPL-3.0-or-later
#include "model/gpu_streams.h"

#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <mutex>
#include <unordered_set>

namespace gr::amc {
namespace {

std::mutex taken_mutex;
std::unordered_set<c10::Stream> taken;

/*!
 * A graph would record another model's work on the same stream, and LibTorch hands out
 * the same 32 in turn. With all of them taken, the default stream serves, without graphs.
 */
c10::Stream take_stream(at::Device device)
{
    const c10::impl::VirtualGuardImpl cuda(device.type());
    const std::scoped_lock lock(taken_mutex);
    for (int i = 0; i < 32; ++i) {
        // Users' own streams are seldom of this pool.
        const auto stream = cuda.getStreamFromGlobalPool(device, /*isHighPriority=*/true);
        if (taken.insert(stream).second)
            return stream;
    }
    return cuda.getDefaultStream(device);
}

} // namespace

gpu_streams::gpu_streams(at::Device device)
    : d_work(take_stream(device)),
      d_copies(c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device))
{
}

gpu_streams::~gpu_streams()
{
    const std::scoped_lock lock(taken_mutex);
    taken.erase(d_work);
}

Tensor gpu_streams::upload(const Tensor& host) const
{
    const c10::StreamGuard copying(d_copies);
    Tensor out = host.pin_memory().to(d_copies.device(), /*non_blocking=*/true);
    c10::Event arrived(d_copies.device_type());
    arrived.record(d_copies);
    arrived.block(d_work);
    out.record_stream(d_work); // or its memory would serve the next copy too soon
    return out;
}

} // namespace gr::amc
