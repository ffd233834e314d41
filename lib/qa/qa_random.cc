// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/random.h"

#include "suite.h"

#include <algorithm>
#include <numeric>

class qa_random : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_random);
    CPPUNIT_TEST(gaussian_has_its_moments);
    CPPUNIT_TEST(streams_differ_by_seed_use_and_index);
    CPPUNIT_TEST(shuffle_reaches_every_place_equally);
    CPPUNIT_TEST_SUITE_END();

    void gaussian_has_its_moments()
    {
        std::vector<gr_complex> samples((1 << 20) + 3);
        random_stream(1, stream::frame).gaussian(samples, 3);
        std::complex<double> mean, square;
        double power = 0, fourth = 0;
        for (const std::complex<double> z : samples)
            mean += z, square += z * z, power += std::norm(z), fourth += std::norm(z * z);
        const auto count = static_cast<double>(samples.size());
        CPPUNIT_ASSERT_DOUBLES_EQUAL(0, std::abs(mean) / count, 0.006);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(0, std::abs(square) / count, 0.015);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(3, power / count, 0.012);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(2 * 3 * 3, fourth / count, 0.16);
        CPPUNIT_ASSERT(samples.back() != gr_complex());
    }

    void streams_differ_by_seed_use_and_index()
    {
        const uint64_t first = random_stream(1, stream::frame, 2).next();
        CPPUNIT_ASSERT_EQUAL(first, random_stream(1, stream::frame, 2).next());
        CPPUNIT_ASSERT(first != random_stream(2, stream::frame, 1).next());
        CPPUNIT_ASSERT(first != random_stream(1, stream::attack, 2).next());
        CPPUNIT_ASSERT(first != random_stream(1, stream::frame, 3).next());
    }

    void shuffle_reaches_every_place_equally()
    {
        int counts[4][4] = {};
        for (int trial = 0; trial < 16000; ++trial) {
            std::vector items{ 0, 1, 2, 3 };
            random_stream(trial, stream::split).shuffle(items);
            for (int place = 0; place < 4; ++place)
                ++counts[place][items[place]];
        }
        for (const auto& place : counts)
            for (const int count : place)
                CPPUNIT_ASSERT_DOUBLES_EQUAL(4000, count, 250);
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_random);
