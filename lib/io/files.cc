// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/files.h"

#include "base/error.h"

#include <fcntl.h>
#include <sys/file.h>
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

void require_new(const std::filesystem::path& output, bool may_replace)
{
    require(may_replace || !std::filesystem::exists(output), output.string(),
            " exists: give another name, or --overwrite");
}

void require_apart(const std::filesystem::path& output,
                   const std::filesystem::path& input)
{
    std::error_code missing;
    require(!std::filesystem::equivalent(input, output, missing),
            "the output would replace its input, ", input.string());
}

output_lock::output_lock(const std::filesystem::path& output)
    : d_path(output.string() + ".lock"),
      d_file(open(d_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666))
{
    // Any other failure means that this file system has no locks.
    if (flock(d_file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(d_file);
        reject("cannot write ", output.string(), ": another run is using it");
    }
}

output_lock::~output_lock()
{
    std::error_code ignored;
    if (std::filesystem::is_empty(d_path, ignored))
        std::filesystem::remove(d_path, ignored);
    close(d_file);
}

} // namespace gr::amc
