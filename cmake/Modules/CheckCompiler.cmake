# SPDX-License-Identifier: GPL-3.0-or-later
#
# Stops now, with the fix, where a compiler would fail at the end of the build or on import.
include(CheckCXXSourceCompiles)

# Sets `result` if `source` compiles and links with the further arguments. Only a success is
# remembered, so that configuring again sees a repair.
function(amc_links result source)
    set(CMAKE_REQUIRED_LIBRARIES ${ARGN})
    check_cxx_source_compiles("${source}" ${result})
    if(NOT ${result})
        unset(${result} CACHE)
    endif()
endfunction()

amc_links(
    AMC_COMPILER_SUITS
    [[#include <gnuradio/constants.h>
      #include <bit>
      #include <span>
      #if !defined(__clang__) && __GNUC__ < 12
      #error
      #endif
      int main() { return std::bit_ceil(gr::version().size()) == 0; }]]
    gnuradio::gnuradio-runtime)
if(NOT AMC_COMPILER_SUITS)
    execute_process(COMMAND gnuradio-config-info --cxx OUTPUT_VARIABLE theirs ERROR_QUIET)
    string(REGEX REPLACE " *\n.*" "" theirs "${theirs}")
    message(FATAL_ERROR
        "${CMAKE_CXX_COMPILER} (${CMAKE_CXX_COMPILER_VERSION}) cannot link C++20 to this GNU "
        "Radio, which was built with ${theirs}. Use that compiler or a later one, and at least "
        "GCC 12: with conda, install cxx-compiler and activate the environment again. Then "
        "delete the build folder.")
endif()
