// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string_view>

namespace gr::amc::fuzz {

//! Writes a file in the working folder, and returns its name.
inline std::string as_file(const std::string& name, std::string_view bytes)
{
    std::filesystem::remove(name);
    std::ofstream(name, std::ios::binary) << bytes;
    return name;
}

//! A refusal is right, and any other exception is a finding.
void allow_refusal(const auto& work)
{
    try {
        work();
    } catch (const std::invalid_argument&) { // NOLINT(bugprone-empty-catch)
    }
}

void test(std::string_view input);

} // namespace gr::amc::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    gr::amc::fuzz::test({ reinterpret_cast<const char*>(data), size });
    return 0;
}
