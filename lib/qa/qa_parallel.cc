// SPDX-License-Identifier: GPL-3.0-or-later
#include "base/interrupt.h"
#include "base/parallel.h"

#include "suite.h"

#include <atomic>
#include <vector>

class qa_parallel : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_parallel);
    CPPUNIT_TEST(each_item_is_done_once);
    CPPUNIT_TEST(a_failure_reaches_the_caller);
    CPPUNIT_TEST(an_interrupt_ends_the_loop);
    CPPUNIT_TEST(an_inner_loop_keeps_its_worker);
    CPPUNIT_TEST(an_interrupt_ends_every_workers_inner_loop);
    CPPUNIT_TEST_SUITE_END();

    void an_inner_loop_keeps_its_worker()
    {
        std::atomic<int> kept = 0;
        parallel_for(3, 200, [&](int64_t, int outer) {
            parallel_for(3, 50,
                         [&](int64_t, int inner) { kept += inner == outer ? 1 : 0; });
        });
        CPPUNIT_ASSERT_EQUAL(200 * 50, kept.load());
    }

    void an_interrupt_ends_every_workers_inner_loop()
    {
        assert_refused("stop", [] {
            std::atomic<bool> helped = false;
            std::atomic<int> checks = 0;
            // The caller's own item is over by its second check.
            const interrupt_scope scope([&] {
                if (++checks > 1)
                    throw std::invalid_argument("stop");
            });
            parallel_for(2, 2, [&](int64_t, int worker) {
                if (worker == 0) {
                    helped.wait(false);
                    return;
                }
                helped = true;
                helped.notify_all();
                parallel_for(2, int64_t{ 1 } << 60, [](int64_t, int) {});
            });
        });
    }

    void each_item_is_done_once()
    {
        for (int count = 0; count < 300; ++count) {
            const int threads = 1 + count % 5;
            std::vector<std::atomic<int>> done(count);
            parallel_for(threads, count, [&](int64_t item, int worker) {
                done[item] += worker < threads ? 1 : 2;
            });
            for (const auto& times : done)
                CPPUNIT_ASSERT_EQUAL(1, times.load());
        }
    }

    void a_failure_reaches_the_caller()
    {
        assert_refused("item 700", [] {
            parallel_for(3, 1000, [](int64_t item, int) {
                if (item == 700)
                    throw std::invalid_argument("item 700");
            });
        });
    }

    void an_interrupt_ends_the_loop()
    {
        assert_refused("stop", [] {
            const interrupt_scope scope([] { throw std::invalid_argument("stop"); });
            parallel_for(2, int64_t{ 1 } << 60, [](int64_t, int) {});
        });
        CPPUNIT_ASSERT_NO_THROW(interrupt_point());
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_parallel);
