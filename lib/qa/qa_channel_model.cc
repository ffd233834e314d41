// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/channel_model.h"

#include "suite.h"

class qa_channel_model : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_channel_model);
    CPPUNIT_TEST(any_cut_gives_the_same_output);
    CPPUNIT_TEST(a_gain_is_a_function_of_time);
    CPPUNIT_TEST_SUITE_END();

    void any_cut_gives_the_same_output()
    {
        random_stream random(1, stream::frame);
        for (uint64_t trial = 0; trial < 40; ++trial) {
            const double ppm = trial % 2 == 0 ? 0 : random.uniform(-1e5, 1e5);
            channel_model channel(
                { .carrier_offset = random.uniform(-0.5, 0.5),
                  .sample_rate_offset_ppm = ppm,
                  .fading = "rayleigh",
                  .doppler = std::pow(10, random.uniform(-6, -1)),
                  .delays = { random.uniform(0, 3), random.uniform(0, 3000) },
                  .seed = trial });
            std::vector<gr_complex> in(1 + random.below(5000)), whole, pieces;
            random.gaussian(in, 1);
            channel.push(in, whole);
            channel.flush(whole);
            for (size_t first = 0, count = 0; first < in.size(); first += count) {
                count = std::min<size_t>(random.below(1500), in.size() - first);
                channel.push({ &in[first], count }, pieces);
            }
            channel.flush(pieces);
            CPPUNIT_ASSERT(whole == pieces);
            CPPUNIT_ASSERT_EQUAL(
                std::ceil(static_cast<double>(in.size()) * (1 + ppm * 1e-6)),
                static_cast<double>(whole.size()));
        }
    }

    void a_gain_is_a_function_of_time()
    {
        const path_gain gain(0.5, 0.5, 1e-3, random_stream(1, stream::fading));
        for (const int64_t first : { int64_t{ -40 }, int64_t{ 10'000'000'000 } }) {
            std::vector<gr_complex> early(1000), late(500);
            gain.evaluate(first, early);
            gain.evaluate(first + 333, late);
            for (size_t n = 0; n < late.size(); ++n)
                CPPUNIT_ASSERT_DOUBLES_EQUAL(0, std::abs(early[n + 333] - late[n]), 1e-4);
        }
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_channel_model);
