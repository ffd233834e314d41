// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <filesystem>
#include <string_view>

namespace gr::amc {

//! Writes a file that appears whole or not at all, even if the process is killed.
void write_whole(const std::filesystem::path& path, std::string_view bytes);

//! Fails, with the reason, if write_whole() could not write there.
void require_writable(const std::filesystem::path& path);

//! Fails if writing `output` would replace `input`, under any name.
void require_apart(const std::filesystem::path& output,
                   const std::filesystem::path& input);

} // namespace gr::amc
