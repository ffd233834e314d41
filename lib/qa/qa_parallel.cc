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
    CPPUNIT_TEST_SUITE_END();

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
