# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.22)
project(gr-amc VERSION 0.1.0 LANGUAGES CXX C)
enable_testing()

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
list(PREPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake/Modules)

# GNU Radio comes first: it chooses the Python, and that Python chooses the LibTorch.
find_package(Gnuradio "3.10" REQUIRED COMPONENTS fft filter)
find_package(LibTorch REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(HighFive 3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

set(VERSION ${PROJECT_VERSION})
set(LIBVER ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set(GR_CMAKE_DIR ${GR_LIBRARY_DIR}/cmake/gnuradio-amc)
set(AMC_MODEL_DIR ${GR_DATA_DIR}/gr-amc/models)

add_subdirectory(include/gnuradio/amc)
add_subdirectory(lib)
add_subdirectory(models)
add_subdirectory(examples)
if(ENABLE_PYTHON)
    add_subdirectory(python/amc)
    add_subdirectory(grc)
    add_subdirectory(apps)
endif()
