// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace gr::amc {

struct array {
    std::vector<int64_t> shape;
    std::vector<float> values;
};
using array_map = std::map<std::string, array>;

//! A safetensors file of float32 arrays.
struct safetensors {
    array_map arrays;
    std::map<std::string, std::string> metadata;

    static safetensors read(const std::filesystem::path& path);
    void write(const std::filesystem::path& path) const;
};

} // namespace gr::amc
