// SPDX-License-Identifier: GPL-3.0-or-later
//
// Every kernel set against the portable one. qa_executors.py compares that with LibTorch.
#include "model/cpu/workspace.h"
#include "model/networks.h"
#include "model/rewrite.h"
#include "signal/dsp.h"
#include "signal/radioml.h"

#include "suite.h"

namespace gr::amc::cpu {
extern const kernel_set emulated_kernels;
}

class qa_cpu_program : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_cpu_program);
    CPPUNIT_TEST(kernel_sets_agree);
    CPPUNIT_TEST_SUITE_END();

    //! The logits, and the gradient of the first of them.
    static std::array<std::vector<float>, 2>
    run(const network& net, const cpu::kernel_set& kernels, bool rounds)
    {
        const cpu::program code = cpu::compile(net, kernels, rounds);
        cpu::workspace lean(code, net.normalisation, false),
            full(code, net.normalisation, true);
        std::vector<gr_complex> frame(1024);
        std::vector<float> gradient(2048);
        std::span<const float> logits;
        for (const int label : { 17, 12 }) { // the first must leave no trace
            radioml_profile().frame(label, { .snr_db = 10 }, 1, 0, frame.data());
            logits = lean.forward(reals(frame.data()));
            CPPUNIT_ASSERT(std::ranges::equal(logits, full.forward(reals(frame.data()))));
            full.logits_gradient()[0] = 1;
            full.backward(gradient.data());
        }
        return { std::vector(logits.begin(), logits.end()), gradient };
    }

    static double relative_error(const std::vector<float>& found,
                                 const std::vector<float>& right)
    {
        double error = 0, size = 0;
        for (size_t i = 0; i < right.size(); ++i)
            error += std::pow(found[i] - right[i], 2), size += std::pow(right[i], 2);
        return std::sqrt(error / size);
    }

    void kernel_sets_agree()
    {
        auto sets = cpu::usable_kernels();
        sets.push_back(&cpu::emulated_kernels);
        for (const std::string name :
             { "small", "mcnet", "lightweight", "lresnet", "rmlresnet", "bacalhaunet" }) {
            const network net = simplify(make_network(name, radioml_profile(), 1));
            const auto right = run(net, *sets[0], false);
            for (const cpu::kernel_set* set : std::span(sets).subspan(1)) {
                const std::string what = name + " on " + set->name;
                const auto found = run(net, *set, false);
                CPPUNIT_ASSERT_DOUBLES_EQUAL_MESSAGE(
                    what, 0, relative_error(found[0], right[0]), 1e-5);
                CPPUNIT_ASSERT_DOUBLES_EQUAL_MESSAGE(
                    what, 0, relative_error(found[1], right[1]), 5e-3);
                if (!set->has_pairs)
                    continue;
                const auto rounded = run(net, *set, true);
                CPPUNIT_ASSERT_MESSAGE(what, rounded[1] != found[1]);
                CPPUNIT_ASSERT_DOUBLES_EQUAL_MESSAGE(
                    what, 0, relative_error(rounded[0], right[0]), 0.01);
                CPPUNIT_ASSERT_DOUBLES_EQUAL_MESSAGE(
                    what, 0, relative_error(rounded[1], right[1]), 0.25);
            }
        }
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_cpu_program);
