// SPDX-License-Identifier: GPL-3.0-or-later
#include "common.h"

// gr_modtool adds new blocks between each pair of markers.
// BINDING_FUNCTION_PROTOTYPES(
void bind_options(py::module& m);
void bind_model(py::module& m);
void bind_attack(py::module& m);
void bind_data(py::module& m);
void bind_recordings(py::module& m);
void bind_runs(py::module& m);
void bind_train(py::module& m);
void bind_tuning(py::module& m);
void bind_blocks(py::module& m);
// ) END BINDING_FUNCTION_PROTOTYPES

PYBIND11_MODULE(amc_python, m)
{
    py::module::import("gnuradio.gr"); // for the blocks' base classes
    // A message may hold a path, which need not be UTF-8.
    py::register_local_exception_translator([](std::exception_ptr thrown) {
        try {
            std::rethrow_exception(std::move(thrown));
        } catch (const std::invalid_argument& error) {
            PyErr_SetObject(PyExc_ValueError,
                            gr::amc::python::decoded(error.what()).ptr());
        }
    });

    // BINDING_FUNCTION_CALLS(
    bind_options(m);
    bind_model(m);
    bind_attack(m);
    bind_data(m);
    bind_recordings(m);
    bind_runs(m);
    bind_train(m);
    bind_tuning(m);
    bind_blocks(m);
    // ) END BINDING_FUNCTION_CALLS
}
