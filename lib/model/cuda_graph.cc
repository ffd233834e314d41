// SPDX-License-Identifier: GPL-3.0-or-later
//
// The one file that needs CUDA's own headers. Without them nothing is recorded.
#include "model/inspect.h"
#include "model/replay_cache.h"

#ifdef AMC_CUDA_GRAPHS
#include <ATen/cuda/CUDAGraph.h>

#include <mutex>

namespace gr::amc {
namespace {

//! All graphs of a device share its random generator's state, which has no lock.
std::recursive_mutex graphs_mutex;

} // namespace

bool has_cuda_graphs() { return true; }

replay record_cuda_graph(const std::function<void()>& work)
{
    if (c10::cuda::getCurrentCUDAStream() == c10::cuda::getDefaultCUDAStream())
        return {};
    const std::scoped_lock lock(graphs_mutex);
    const std::shared_ptr<at::cuda::CUDAGraph> graph(
        new at::cuda::CUDAGraph, [](const at::cuda::CUDAGraph* old) {
            const std::scoped_lock held(graphs_mutex);
            delete old;
        });
    // In this mode, other blocks may go on allocating and waiting.
    graph->capture_begin({ 0, 0 }, cudaStreamCaptureModeThreadLocal);
    try {
        work();
    } catch (...) {
        graph->capture_end();
        throw;
    }
    graph->capture_end();
    return [graph] {
        const std::scoped_lock held(graphs_mutex);
        graph->replay();
    };
}

} // namespace gr::amc
#else
namespace gr::amc {

bool has_cuda_graphs() { return false; }

replay record_cuda_graph(const std::function<void()>&) { return {}; }

} // namespace gr::amc
#endif
