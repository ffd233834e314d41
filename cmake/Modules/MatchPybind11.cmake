# SPDX-License-Identifier: GPL-3.0-or-later
#
# Two modules share their classes only if pybind11 gives both the same tag, which it makes from
# its own version and the compiler's. Otherwise importing ours fails on an unknown base type.
# This sets AMC_PYBIND11_FLAGS to what gives GNU Radio's tag, or stops.
function(amc_pybind11_tag result binary)
    file(STRINGS ${binary} found REGEX "__pybind11_internals_v" LIMIT_COUNT 1)
    string(REGEX MATCH "__pybind11_internals_v[A-Za-z0-9_]+" found "${found}")
    set(${result} "${found}" PARENT_SCOPE)
endfunction()

execute_process(
    COMMAND ${PYTHON_EXECUTABLE} -c
            "from gnuradio import gr; print(gr.gr_python.__file__, end='')"
    OUTPUT_VARIABLE their_module ERROR_VARIABLE why RESULT_VARIABLE failed)
if(failed)
    message(FATAL_ERROR
        "${PYTHON_EXECUTABLE} cannot import GNU Radio. Make a virtual environment with "
        "--system-site-packages, and keep NumPy below 2 if GNU Radio's pybind11 is below 2.12.\n"
        "${why}")
endif()
amc_pybind11_tag(their_tag ${their_module})

set(pairing "${their_tag} ${pybind11_VERSION} ${CMAKE_CXX_COMPILER_VERSION}")
if(pairing STREQUAL "$CACHE{AMC_PYBIND11_PAIRING}")
    return()
endif()

set(probe ${CMAKE_CURRENT_BINARY_DIR}/pybind11_tag)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
# conda-forge leaves the compiler out of the tag.
foreach(flags "" "-DPYBIND11_COMPILER_TYPE=\"\";-DPYBIND11_BUILD_ABI=\"\"")
    string(REGEX REPLACE "-D([A-Z0-9_]+)=([^;]*);?" "#define \\1 \\2\n" defines "${flags}")
    file(WRITE ${probe}.cc
         "${defines}#include <pybind11/pybind11.h>\nchar tag[] = PYBIND11_INTERNALS_ID;\n")
    try_compile(compiled ${probe} ${probe}.cc LINK_LIBRARIES pybind11::headers Python::Module
                OUTPUT_VARIABLE why COPY_FILE ${probe}.a)
    if(NOT compiled)
        message(FATAL_ERROR "pybind11 ${pybind11_VERSION} does not compile here:\n${why}")
    endif()
    amc_pybind11_tag(our_tag ${probe}.a)
    if(our_tag STREQUAL their_tag)
        set(AMC_PYBIND11_FLAGS "${flags}" CACHE INTERNAL "")
        set(AMC_PYBIND11_PAIRING "${pairing}" CACHE INTERNAL "")
        unset(CMAKE_TRY_COMPILE_TARGET_TYPE)
        return()
    endif()
    list(APPEND our_tags ${our_tag})
endforeach()

execute_process(COMMAND gnuradio-config-info --pybind OUTPUT_VARIABLE their_version
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
list(GET our_tags 0 our_tag)
message(FATAL_ERROR
    "pybind11 ${pybind11_VERSION} with ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} "
    "cannot share classes with this GNU Radio: its tag is ${our_tag}, and GNU Radio's is "
    "${their_tag}. Install pybind11 ${their_version}, use the compiler that "
    "'gnuradio-config-info --cxx' names, and delete the build folder. -Dpybind11_DIR chooses "
    "among several.")
