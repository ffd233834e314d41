# SPDX-License-Identifier: GPL-3.0-or-later
#
# Defines LibTorch::LibTorch from the PyTorch that our Python imports, so that a process never
# loads two copies. Torch's own package file is not used: for a CUDA build it demands the whole
# CUDA toolkit, which we do not need. LibTorch_CUDA_GRAPHS says whether CUDA's headers are at
# hand, in LibTorch_CUDA_INCLUDE_DIRS.
execute_process(
    COMMAND ${PYTHON_EXECUTABLE} -c
            "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
    OUTPUT_VARIABLE torch_package
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)

find_path(LibTorch_INCLUDE_DIR ATen/ATen.h PATHS ${torch_package}/include NO_DEFAULT_PATH)
foreach(part torch_cpu c10 torch_cuda c10_cuda)
    find_library(LibTorch_${part} ${part} PATHS ${torch_package}/lib NO_DEFAULT_PATH)
    if(LibTorch_${part})
        file(REAL_PATH ${LibTorch_${part}} library)
        list(APPEND torch_libraries ${library})
    endif()
endforeach()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
    LibTorch
    REQUIRED_VARS LibTorch_torch_cpu LibTorch_c10 LibTorch_INCLUDE_DIR
    REASON_FAILURE_MESSAGE "Install PyTorch 2.7 or later for ${PYTHON_EXECUTABLE}.")

add_library(LibTorch::LibTorch INTERFACE IMPORTED)
target_include_directories(LibTorch::LibTorch INTERFACE ${LibTorch_INCLUDE_DIR})
# Nothing may name a symbol of torch_cuda: it registers its kernels when it is loaded.
target_link_libraries(LibTorch::LibTorch INTERFACE -Wl,--push-state,--no-as-needed
                                                   ${torch_libraries} -Wl,--pop-state)

# A std::string crosses into the library, which links only if both sides have the same one.
amc_links(
    AMC_LIBTORCH_SUITS
    [[#include <c10/core/Device.h>
      #include <torch/csrc/api/include/torch/version.h>
      static_assert(100 * TORCH_VERSION_MAJOR + TORCH_VERSION_MINOR >= 207);
      int main() { return c10::Device(std::string("cpu")).index(); }]]
    LibTorch::LibTorch)
if(NOT AMC_LIBTORCH_SUITS)
    message(FATAL_ERROR
        "The PyTorch in ${torch_package} is older than 2.7, or lacks the C++11 ABI that GNU "
        "Radio has. Install 2.7 or later from pip or conda-forge, whose builds have it.")
endif()

if(LibTorch_torch_cuda)
    # The headers that came with this PyTorch go first: its classes depend on their version.
    file(GLOB LibTorch_CUDA_INCLUDE_DIRS ${torch_package}/../nvidia/*/include
         ${torch_package}/../../../../targets/*/include)
    list(APPEND LibTorch_CUDA_INCLUDE_DIRS /usr/local/cuda/include)
    set(CMAKE_REQUIRED_INCLUDES ${LibTorch_CUDA_INCLUDE_DIRS})
    amc_links(LibTorch_CUDA_GRAPHS
              "#include <ATen/cuda/CUDAGraph.h>\nint main() { at::cuda::CUDAGraph().replay(); }"
              LibTorch::LibTorch)
    unset(CMAKE_REQUIRED_INCLUDES)
    if(NOT LibTorch_CUDA_GRAPHS)
        message(STATUS "No CUDA graphs, for want of CUDA's headers: see docs/install.md")
    endif()
endif()
