// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/constellations.h"
#include "signal/dsp.h"
#include "signal/random.h"

#include "suite.h"

#include <numbers>
#include <set>

class qa_dsp : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_dsp);
    CPPUNIT_TEST(correlate_is_the_plain_sum);
    CPPUNIT_TEST(interpolator_delays_a_tone);
    CPPUNIT_TEST(mean_power_skips_what_is_not_finite);
    CPPUNIT_TEST(constellations_have_their_order);
    CPPUNIT_TEST_SUITE_END();

    void correlate_is_the_plain_sum()
    {
        random_stream random(1, stream::frame);
        for (int trial = 0; trial < 50; ++trial) {
            const int stride = 1 + trial % 2;
            std::vector<float> taps(1 + random.below(20)), out(random.below(200)),
                in(240);
            for (auto* values : { &taps, &in })
                for (float& value : *values)
                    value = static_cast<float>(random.normal());
            correlate(in.data(), taps, out, stride);
            for (size_t i = 0; i < out.size(); ++i) {
                double sum = 0;
                for (size_t k = 0; k < taps.size(); ++k)
                    sum += taps[k] * in[i + k * stride];
                CPPUNIT_ASSERT_DOUBLES_EQUAL(sum, out[i], 1e-4);
            }
        }
    }

    void interpolator_delays_a_tone()
    {
        for (const double fraction : { 0.0, 0.001, 0.3, 0.5, 1.0 })
            for (const double frequency : { 0.0, 0.1, 0.25, 0.35 }) {
                const auto taps = interpolator(fraction);
                std::complex<double> gain;
                for (int k = 0; k < interpolator_length; ++k)
                    gain += 1.0 * taps[k] *
                            std::polar(1.0, 2 * std::numbers::pi * frequency *
                                                (k - interpolator_lead - fraction));
                CPPUNIT_ASSERT_DOUBLES_EQUAL(0, std::abs(gain - 1.0), 1e-3);
            }
    }

    void mean_power_skips_what_is_not_finite()
    {
        CPPUNIT_ASSERT_EQUAL(13.0,
                             mean_power(std::vector<gr_complex>{
                                 { 3, 4 }, { NAN, 0 }, { 0, 1 }, { 0, INFINITY } }));
        CPPUNIT_ASSERT_DOUBLES_EQUAL(
            1, mean_power(std::vector<gr_complex>{ 1e-30F }) * 1e60, 1e-6);
        CPPUNIT_ASSERT_EQUAL(0.0, mean_power({}));
    }

    void constellations_have_their_order()
    {
        for (const std::string label :
             { "4ASK", "8ASK", "8PSK", "16PSK", "32PSK", "16APSK", "32APSK", "64APSK",
               "128APSK", "16QAM", "32QAM", "64QAM", "128QAM", "256QAM" }) {
            std::set<std::pair<float, float>> points;
            for (const gr_complex point : constellation(label))
                points.emplace(point.real(), point.imag());
            CPPUNIT_ASSERT_EQUAL(std::stoul(label), points.size());
        }
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_dsp);
