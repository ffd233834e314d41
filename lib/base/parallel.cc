// SPDX-License-Identifier: GPL-3.0-or-later
#include "base/parallel.h"

#include "base/interrupt.h"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

namespace gr::amc {
namespace {

struct job {
    const std::function<void(int64_t, int)>& task;
    int64_t count;
    std::atomic<int64_t> next = 0;
    std::mutex mutex;
    std::condition_variable idle;
    int working = 0;
    std::exception_ptr failure;

    void work(int worker)
    {
        std::unique_lock lock(mutex);
        ++working;
        lock.unlock();
        std::exception_ptr thrown;
        try {
            for (int64_t item = next++; item < count; item = next++) {
                task(item, worker);
                interrupt_point();
            }
        } catch (...) {
            next = count;
            thrown = std::current_exception();
        }
        lock.lock();
        if (!failure)
            failure = thrown;
        --working;
        idle.notify_all();
    }
};

} // namespace

int core_count()
{
#ifdef __linux__
    if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

void parallel_for(int threads,
                  int64_t count,
                  const std::function<void(int64_t, int)>& task)
{
    // Never destroyed: joining at exit would hang a forked child, which has no workers.
    static auto* const pool = new boost::asio::thread_pool(core_count());

    // A worker that the pool starts late finds no item left, so nobody waits for it.
    const std::shared_ptr<job> shared(new job{ task, count });
    for (int worker = 1; worker < std::min<int64_t>(threads, count); ++worker)
        boost::asio::post(*pool, [shared, worker] { shared->work(worker); });
    shared->work(0);

    std::unique_lock lock(shared->mutex);
    shared->idle.wait(lock, [&] { return shared->working == 0; });
    if (shared->failure)
        std::rethrow_exception(shared->failure);
}

} // namespace gr::amc
