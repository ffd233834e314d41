// SPDX-License-Identifier: GPL-3.0-or-later
#include "base/error.h"
#include "base/parallel.h"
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

template <class Value>
py::array_t<Value> copied(const std::vector<Value>& values)
{
    return py::array_t<Value>(std::ssize(values), values.data());
}

void bind_radioml_file(py::module& m)
{
    const int length = radioml_profile().frame_length;
    py::class_<radioml_file>(
        m, "RadioMLFile",
        "An HDF5 file laid out like RadioML 2018.01A. Frames are read on demand.")
        .def(py::init([](const py::object& path) {
                 return std::make_unique<radioml_file>(as_path(path));
             }),
             py::arg("path"))
        .def("__len__", &radioml_file::size)
        .def_property_readonly("synthetic", &radioml_file::synthetic)
        .def_property_readonly(
            "labels", [](const radioml_file& self) { return copied(self.labels()); },
            "Each row's index into profile_labels('radioml').")
        .def_property_readonly(
            "snr_labels",
            [](const radioml_file& self) { return copied(self.snr_labels()); })
        .def(
            "select",
            [](const radioml_file& self, py::kwargs given) {
                const auto selection = selection_table().take(given);
                require_all_taken(given);
                return copied(self.select(selection));
            },
            ("The numbers of the chosen rows." + selection_table().doc()).c_str())
        .def(
            "read",
            [length](const radioml_file& self, const input_array<int64_t>& rows) {
                py::array_t<gr_complex> frames({ rows.size(), py::ssize_t{ length } });
                gr_complex* const out = frames.mutable_data();
                run_interruptibly([&] {
                    self.read({ rows.data(), static_cast<size_t>(rows.size()) }, out);
                });
                return frames;
            },
            py::arg("rows"))
        .def(
            "moments",
            [](const radioml_file& self) {
                sample_moments out{};
                run_interruptibly([&] { out = self.moments(); });
                return std::pair(out.mean, out.deviation);
            },
            "The mean and deviation of the whole file, with I and Q as reals.");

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
    bind_radioml_file(m);
}
