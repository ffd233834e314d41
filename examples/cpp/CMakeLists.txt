# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.22)
project(attack_flowgraph LANGUAGES CXX C)
set(CMAKE_CXX_STANDARD 17)

find_package(gnuradio-amc REQUIRED)
add_executable(attack_flowgraph attack_flowgraph.cc)
target_link_libraries(attack_flowgraph PRIVATE gnuradio::gnuradio-amc)
