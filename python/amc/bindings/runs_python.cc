// SPDX-License-Identifier: GPL-3.0-or-later
//
// What long runs need, to share out a machine and to carry on.
#include "base/parallel.h"
#include "common.h"
#include "io/file_format.h"
#include "io/hdf5_file.h"
#include "model/inspect.h"
#include "model/model_file.h"

#include <pybind11/stl/filesystem.h>

using namespace gr::amc;
using namespace gr::amc::python;

void bind_runs(py::module& m)
{
    m.def("core_count", core_count, "The cores that this process may use.");
    m.def("gpu_count", gpu_count, "The CUDA GPUs that LibTorch finds.");
    m.def("has_cuda_graphs", has_cuda_graphs, "Whether the library was built with them.");
    m.def(
        "model_path",
        [](const py::object& model) {
            return std::filesystem::absolute(find_model(as_path(model)));
        },
        "The file that Model() would load.");
    m.def(
        "model_metadata",
        [](const py::object& path) { return read_safetensors_metadata(as_path(path)); },
        "The metadata of a safetensors file, whose weights are not read.");
    m.def(
        "continue_radioml",
        [](const py::object& path, int64_t rows, int64_t written) {
            return std::make_unique<radioml_writer>(as_path(path), rows, written);
        },
        "A RadioMLWriter that keeps the first `written` rows of an unfinished file.");
}
