// SPDX-License-Identifier: GPL-3.0-or-later
#include "options.h"

using namespace gr::amc;
using namespace gr::amc::python;

namespace {

train_options take_options(py::dict& given)
{
    train_options options = train_table().take(given);
    options.attack = attack_table().take(given);
    options.reading = reading_table().take(given);
    require_all_taken(given);
    return options;
}

} // namespace

void bind_train(py::module& m)
{
    py::class_<train_progress>(m, "TrainProgress")
        .def_readonly("frames", &train_progress::frames)
        .def_readonly("planned_frames", &train_progress::planned_frames)
        .def_readonly("loss", &train_progress::loss)
        .def_readonly("accuracy", &train_progress::accuracy)
        .def_readonly("warnings", &train_progress::warnings);

    m.def(
        "train",
        [](const py::object& output, const py::function& report, py::kwargs given) {
            const auto options = take_options(given);
            const std::string path = as_path(output);
            train_progress reached{};
            run_interruptibly([&] {
                reached = train(path, options, [&](const train_progress& now) {
                    const py::gil_scoped_acquire locked;
                    report(now);
                });
            });
            return reached;
        },
        py::arg("output"), py::arg("report"));

    m.def(
        "held_out",
        [](const py::object& model, int64_t count, py::kwargs given) {
            const auto options = take_options(given);
            const std::string path = as_path(model);
            test_set found;
            run_interruptibly([&] { found = held_out(path, options, count); });
            const auto length =
                std::ssize(found.frames) / std::max<int64_t>(1, std::ssize(found.labels));
            return py::make_tuple(
                to_rows(std::move(found.frames), std::max<int64_t>(1, length)),
                found.labels, found.classes, found.origin);
        },
        py::arg("model"), py::arg("count"),
        "Frames that training with these options has not seen: the frames, their labels, "
        "the labels' names, and where they come from.");

    m.def(
        "bag",
        [](const py::object& output, const py::iterable& members, py::kwargs given) {
            const auto options = take_options(given);
            const std::string path = as_path(output);
            std::vector<std::string> names;
            for (const auto& member : members)
                names.push_back(as_path(member));
            std::vector<double> constants;
            run_interruptibly([&] { constants = bag(path, names, options); });
            return constants;
        },
        py::arg("output"), py::arg("members"));
}
