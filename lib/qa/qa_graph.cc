// SPDX-License-Identifier: GPL-3.0-or-later
#include "model/builder.h"
#include "model/model_file.h"
#include "model/networks.h"
#include "model/rewrite.h"
#include "signal/radioml.h"

#include "suite.h"

#include <numeric>

class qa_graph : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_graph);
    CPPUNIT_TEST(networks_have_their_published_sizes);
    CPPUNIT_TEST(simplify_drops_rows_that_meet_only_padding);
    CPPUNIT_TEST(a_model_survives_its_file);
    CPPUNIT_TEST(wrong_layers_are_refused);
    CPPUNIT_TEST_SUITE_END();

    static network make(const std::string& name)
    {
        return make_network(name, radioml_profile(), 1);
    }

    void networks_have_their_published_sizes()
    {
        const std::map<std::string, std::pair<size_t, int64_t>> sizes = {
            { "rmlresnet", { 237'880, 75'877'376 } },
            { "mcnet", { 184'344, 11'566'080 } },
            { "lightweight", { 45'864, 43'305'984 } },
            { "lresnet", { 287'800, 120'654'848 } },
            { "rblresnet", { 290'296, 120'654'848 } },
            { "vgg10", { 160'536, 12'864'512 } },
            { "bacalhaunet", { 10'018, 2'044'032 } },
        };
        for (const auto& [name, size] : sizes) {
            const network net = make(name);
            size_t trained = 0;
            for (const auto& spec : net.graph.weights())
                trained += spec.trained ? net.weights.at(spec.name).values.size() : 0;
            CPPUNIT_ASSERT_EQUAL_MESSAGE(name, size.first, trained);
            CPPUNIT_ASSERT_EQUAL_MESSAGE(name, size.second,
                                         net.graph.multiply_accumulates());
        }
    }

    void simplify_drops_rows_that_meet_only_padding()
    {
        CPPUNIT_ASSERT_EQUAL(int64_t{ 63'687'680 },
                             simplify(make("rmlresnet")).graph.multiply_accumulates());
    }

    void a_model_survives_its_file()
    {
        for (const auto& name : network_names()) {
            const network saved = combine({ make(name), make(name) }, { 0.25, 0.75 });
            const network loaded = from_safetensors(to_safetensors(saved));
            CPPUNIT_ASSERT(saved.graph.layers() == loaded.graph.layers());
            CPPUNIT_ASSERT(saved.normalisation == loaded.normalisation &&
                           saved.labels == loaded.labels);
            for (const auto& [key, stored] : saved.weights)
                CPPUNIT_ASSERT(stored.values == loaded.weights.at(key).values);
        }
    }

    void wrong_layers_are_refused()
    {
        graph layers(16);
        const flow x(layers);
        assert_refused("larger than its input", [&] { x.max_pool({ 1, 17 }, { 1, 1 }); });
        assert_refused("out of range",
                       [&] { x.conv("c", 4, { 1, 3 }, { .stride = { 1, 0 } }); });
        assert_refused("groups", [&] { x.conv("c", 3, { 1, 1 }, { .groups = 2 }); });
        assert_refused("differ", [&] { x + x.conv("c", 3, { 1, 1 }); });
        assert_refused("come before",
                       [&] { layers.add({ .kind = kind::mean, .inputs = { 99 } }); });
        assert_refused("activations", [&] { x.pad({ 0, 1 << 19, 0, 1 << 19 }); });
        network net = make("small");
        net.weights.erase("stem.weight");
        assert_refused("stem.weight are missing", [&] { net.validate(); });
        assert_refused("must share",
                       [] { combine({ make("small"), make("mcnet") }, { 1, 1 }); });
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_graph);
