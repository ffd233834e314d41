// SPDX-License-Identifier: GPL-3.0-or-later
#include "base/error.h"
#include "base/parallel.h"
#include "io/hdf5_file.h"
#include "options.h"
#include "signal/radioml.h"

using namespace gr::amc;
using namespace gr::amc::python;

namespace {

py::tuple generate(const py::object& name,
                   int64_t per_class,
                   uint64_t first_frame,
                   py::kwargs given)
{
    given["profile"] = name;
    const auto options = signal_table().take(given);
    require_all_taken(given);
    require(per_class >= 0 && per_class <= 1 << 30, "per_class is ", per_class,
            ": give 0 to 2^30");
    const profile& signals = find_profile(options.profile);
    const noise_level noise{ options.snr_db, options.snr_label };
    noise.validate();
    const auto classes = signals.indices(options.classes);
    const int64_t count = per_class * std::ssize(classes), length = signals.frame_length;

    py::array_t<gr_complex> frames({ count, length });
    py::array_t<int64_t> labels(count);
    gr_complex* const x = frames.mutable_data();
    int64_t* const y = labels.mutable_data();
    run_interruptibly([&] {
        parallel_for(core_count(), count, [&](int64_t i, int) {
            const int label = classes[(first_frame + i) % classes.size()];
            signals.frame(label, noise, options.seed, first_frame + i, x + i * length);
            y[i] = label;
        });
    });
    return py::make_tuple(frames, labels);
}

void bind_radioml_writer(py::module& m)
{
    const int length = radioml_profile().frame_length;
    py::class_<radioml_writer>(m, "RadioMLWriter")
        .def(py::init([](const py::object& path, int64_t rows) {
            return std::make_unique<radioml_writer>(as_path(path), rows);
        }))
        .def("append",
             [length](radioml_writer& self, const py::object& frames,
                      const py::object& labels, int snr_label) {
                 const auto x = as_frames(frames, length);
                 self.append(x.data(), as_labels(labels, x.shape(0)), snr_label);
             })
        .def("close", &radioml_writer::close);
}

} // namespace

void bind_data(py::module& m)
{
    m.def("generate", generate, py::arg("profile") = "", py::arg("per_class") = 100,
          py::kw_only(), py::arg("first_frame") = 0,
          ("Synthetic frames, complex64 [n, 1024], and their indices into "
           "profile_labels(profile).\n\n"
           "The classes take turns. `first_frame` continues the sequence of an earlier "
           "call." +
           signal_table().doc())
              .c_str());
    m.def(
        "profile_labels",
        [](const std::string& name) { return find_profile(name).labels; },
        py::arg("profile") = "", "The classes of a generator profile.");
    bind_radioml_writer(m);
}
