// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/storage.h"

#include "base/error.h"
#include "base/interrupt.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace gr::amc {
namespace {

[[noreturn]] void fail(const std::string& action)
{
    throw std::system_error(errno, std::generic_category(), action);
}

std::shared_ptr<int> owned(int descriptor)
{
    return { new int(descriptor), [](const int* held) {
                close(*held);
                delete held;
            } };
}

} // namespace

byte_range byte_range::part(int64_t first, int64_t count) const
{
    require(first >= 0 && count >= 0 && first <= size && count <= size - first,
            "it is cut off");
    return { home, path, offset + first, count };
}

void byte_range::read(int64_t first, std::span<char> out) const
{
    require(first >= 0 && std::ssize(out) <= size - first, "it is cut off");
    while (!out.empty()) {
        const ssize_t got =
            pread(home->descriptor(path), out.data(), out.size(), offset + first);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            fail("cannot read " + path);
        require(got > 0, "it has become shorter since it was opened");
        out = out.subspan(got);
        first += got;
    }
}

std::string byte_range::text(int64_t first, int64_t count) const
{
    std::string out(std::clamp<int64_t>(size - first, 0, count), '\0');
    if (!out.empty())
        read(first, out);
    return out;
}

byte_range storage::file(const std::filesystem::path& path)
{
    require(std::filesystem::is_regular_file(path), "it is not a regular file");
    return { this, std::filesystem::absolute(path), 0,
             static_cast<int64_t>(std::filesystem::file_size(path)) };
}

int storage::descriptor(const std::string& path)
{
    if (path.empty())
        return *d_scratch;
    return keep(path, [&] {
        const int opened = open(path.c_str(), O_RDONLY | O_CLOEXEC);
        if (opened < 0)
            fail("cannot read " + path);
        return owned(opened);
    });
}

byte_range storage::scratch()
{
    if (!d_scratch) {
        std::string name = std::filesystem::temp_directory_path() / "gr-amc.XXXXXX";
        const int made = mkostemp(name.data(), O_CLOEXEC);
        if (made < 0)
            fail("cannot make a file in TMPDIR");
        d_scratch = owned(made);
        unlink(name.c_str());
    }
    return { this, "", d_scratch_size, 0 };
}

void storage::require_room(int64_t bytes) const
{
    require(bytes <= most_scratch_bytes - d_scratch_size, "it unpacks to more than ",
            most_scratch_bytes >> 30, " GiB: unpack it yourself");
}

void storage::append(byte_range& range, std::span<const char> bytes)
{
    interrupt_point();
    require_room(std::ssize(bytes));
    while (!bytes.empty()) {
        const ssize_t put = write(*d_scratch, bytes.data(), bytes.size());
        if (put < 0)
            fail("cannot unpack into TMPDIR");
        bytes = bytes.subspan(put);
        range.size += put;
        d_scratch_size += put;
    }
}

byte_range byte_stream::take(int64_t count)
{
    const int64_t held = egptr() - gptr();
    byte_range taken = d_range.part(d_next - held, count);
    gbump(static_cast<int>(std::min(count, held)));
    d_next += std::max<int64_t>(0, count - held);
    return taken;
}

byte_stream::int_type byte_stream::underflow()
{
    interrupt_point();
    d_buffer = d_range.text(d_next, 1 << 16);
    d_next += std::ssize(d_buffer);
    setg(d_buffer.data(), d_buffer.data(), d_buffer.data() + d_buffer.size());
    return d_buffer.empty() ? traits_type::eof() : traits_type::to_int_type(d_buffer[0]);
}

} // namespace gr::amc
