// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/files.h"

#include "base/error.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace gr::amc {

void write_whole(const std::filesystem::path& path, std::string_view bytes)
{
    const std::string partial = text(path.string(), ".", getpid(), ".partial");
    std::FILE* file = std::fopen(partial.c_str(), "wb");
    const bool written =
        file != nullptr &&
        std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
        std::fflush(file) == 0 && fsync(fileno(file)) == 0;
    std::error_code cause(written ? 0 : errno, std::generic_category());
    if (file != nullptr)
        std::fclose(file);
    if (written)
        std::filesystem::rename(partial, path, cause);
    if (cause) {
        std::remove(partial.c_str());
        throw std::system_error(cause, "cannot write " + path.string());
    }
}

void require_writable(const std::filesystem::path& path)
{
    const auto folder = std::filesystem::absolute(path).parent_path();
    require(std::filesystem::is_directory(folder) && access(folder.c_str(), W_OK) == 0,
            "cannot write ", path.string(), ": its folder is missing or read-only");
    require(!std::filesystem::is_directory(path), "cannot write ", path.string(),
            ": it is a folder; give a file name");
}

void require_apart(const std::filesystem::path& output,
                   const std::filesystem::path& input)
{
    std::error_code missing;
    require(!std::filesystem::equivalent(input, output, missing),
            "the output would replace its input, ", input.string());
}

} // namespace gr::amc
