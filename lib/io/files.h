// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <filesystem>
#include <string_view>

namespace gr::amc {

//! Writes a file that appears whole or not at all, even if the process is killed.
void write_whole(const std::filesystem::path& path, std::string_view bytes);

//! Fails, with the reason, if write_whole() could not write there.
void require_writable(const std::filesystem::path& path);

//! Fails if there is such a file, unless it may be replaced.
void require_new(const std::filesystem::path& output, bool may_replace);

//! Fails if writing `output` would replace `input`, under any name.
void require_apart(const std::filesystem::path& output,
                   const std::filesystem::path& input);

//! While it lives, another for the same output fails. It outlasts no process.
class output_lock
{
public:
    explicit output_lock(const std::filesystem::path& output);
    ~output_lock();
    output_lock(const output_lock&) = delete;
    output_lock& operator=(const output_lock&) = delete;

private:
    std::filesystem::path d_path;
    int d_file;
};

} // namespace gr::amc
