// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/archive_members.h"

#include "base/error.h"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>

namespace gr::amc {
namespace {

//! libarchive gives names in the thread's locale, and drops those that it cannot spell.
class utf8_scope
{
public:
    utf8_scope() : d_outer(uselocale(utf8())) {}
    ~utf8_scope() { uselocale(d_outer); }
    utf8_scope(const utf8_scope&) = delete;
    utf8_scope& operator=(const utf8_scope&) = delete;

private:
    static locale_t utf8()
    {
        static auto* const made = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
        return made;
    }
    locale_t d_outer;
};

void check(archive* reader, bool good)
{
    const char* cause = archive_error_string(reader);
    require(good, "it is cut off, damaged or not an archive: ",
            cause != nullptr ? cause : "no cause is given");
}

bool is_stored(archive* reader, archive_entry* entry)
{
    return archive_filter_code(reader, 0) == ARCHIVE_FILTER_NONE &&
           archive_entry_sparse_count(entry) == 0 &&
           archive_entry_is_encrypted(entry) == 0 &&
           (archive_format(reader) != ARCHIVE_FORMAT_ZIP ||
            std::string_view(archive_format_name(reader)).ends_with("(uncompressed)"));
}

byte_range unpack(archive* reader, storage& home)
{
    byte_range out = home.scratch();
    std::vector<char> buffer(1 << 18);
    while (const auto got = archive_read_data(reader, buffer.data(), buffer.size())) {
        check(reader, got > 0);
        home.append(out, std::span(buffer).first(got));
    }
    return out;
}

} // namespace

std::map<std::string, byte_range> archive_members(const byte_range& file)
{
    const utf8_scope names;
    const std::unique_ptr<archive, int (*)(archive*)> owner(archive_read_new(),
                                                            archive_read_free);
    archive* const reader = owner.get();
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip_seekable(reader);
    archive_read_support_filter_gzip(reader);
    archive_read_support_filter_xz(reader);
    check(reader,
          archive_read_open_filename(reader, file.path.c_str(), 1 << 16) == ARCHIVE_OK);

    std::map<std::string, byte_range> out;
    archive_entry* entry = nullptr;
    for (int status = 0;
         (status = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF;) {
        check(reader, status >= ARCHIVE_WARN && archive_entry_pathname(entry) != nullptr);
        const std::filesystem::path name = archive_entry_pathname(entry);
        if (archive_entry_filetype(entry) != AE_IFREG ||
            name.filename().string().starts_with('.'))
            continue;
        const int64_t size = archive_entry_size(entry);
        if (is_stored(reader, entry)) {
            out[name] = file.part(archive_filter_bytes(reader, 0), size);
        } else {
            file.home->require_room(size);
            out[name] = unpack(reader, *file.home);
        }
    }
    return out;
}

} // namespace gr::amc
