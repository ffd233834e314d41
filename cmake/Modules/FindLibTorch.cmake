# SPDX-License-Identifier: GPL-3.0-or-later
#
# Defines LibTorch::LibTorch from the PyTorch that GNU Radio's Python imports, so that a
# process never loads two copies. Torch's own package file is not used: for a CUDA build
# it demands the whole CUDA toolkit, which we do not need.
execute_process(
    COMMAND ${PYTHON_EXECUTABLE} -c
            "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
    OUTPUT_VARIABLE torch_package
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)

find_path(LibTorch_INCLUDE_DIR ATen/ATen.h PATHS ${torch_package}/include NO_DEFAULT_PATH)
foreach(part torch_cpu c10 torch_cuda)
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
    REASON_FAILURE_MESSAGE "Install PyTorch 2.5 or later for ${PYTHON_EXECUTABLE}.")

if(LibTorch_FOUND AND NOT TARGET LibTorch::LibTorch)
    add_library(LibTorch::LibTorch INTERFACE IMPORTED)
    target_include_directories(LibTorch::LibTorch INTERFACE ${LibTorch_INCLUDE_DIR})
    # Nothing names a symbol of torch_cuda: it registers its kernels when it is loaded.
    target_link_libraries(LibTorch::LibTorch INTERFACE -Wl,--push-state,--no-as-needed
                                                       ${torch_libraries} -Wl,--pop-state)
endif()
