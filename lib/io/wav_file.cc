// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/interleaved.h"

#include <sndfile.h>
#include <unistd.h>

#include <mutex>

namespace gr::amc {
namespace {

number_type number_of(SNDFILE* file, const SF_INFO& info)
{
    static const std::map<int, number_type> plain = {
        { SF_FORMAT_PCM_U8, { 'u', 1 } }, { SF_FORMAT_PCM_16, { 'i', 2 } },
        { SF_FORMAT_PCM_24, { 'i', 3 } }, { SF_FORMAT_PCM_32, { 'i', 4 } },
        { SF_FORMAT_FLOAT, { 'f', 4 } },  { SF_FORMAT_DOUBLE, { 'f', 8 } },
    };
    constexpr int containers[] = { SF_FORMAT_WAV, SF_FORMAT_WAVEX, SF_FORMAT_RF64,
                                   SF_FORMAT_W64 };
    const int container = info.format & SF_FORMAT_TYPEMASK;
    const bool is_wav = std::ranges::count(containers, container) > 0;
    SF_FORMAT_INFO format{ .format =
                               is_wav ? info.format & SF_FORMAT_SUBMASK : container };
    const auto found = plain.find(format.format);
    if (found == plain.end()) {
        sf_command(nullptr, SFC_GET_FORMAT_INFO, &format, sizeof format);
        reject("it holds ", format.name != nullptr ? format.name : "an unknown coding",
               ": convert it to a PCM or floating-point WAV file");
    }
    number_type out = found->second;
    out.big_endian = sf_command(file, SFC_RAW_DATA_NEEDS_ENDSWAP, nullptr, 0) != 0;
    return out;
}

//! The size that the header gives the samples, if it gives one.
std::optional<int64_t> promised_bytes(SNDFILE* file)
{
    SF_CHUNK_INFO chunk{ .id = "data", .id_size = 4 };
    const SF_CHUNK_ITERATOR* const found = sf_get_chunk_iterator(file, &chunk);
    if (found == nullptr || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR ||
        chunk.datalen == UINT32_MAX)
        return {};
    return chunk.datalen;
}

//! Whether these bytes are something other than samples: nothing, a chunk or a tag.
bool is_trailer(const byte_range& rest)
{
    const std::string head = rest.text(0, 8);
    if (head.size() < 8 || head.starts_with("ID3") || head.starts_with("TAG"))
        return true;
    uint32_t size = 0;
    rest.read(4, { reinterpret_cast<char*>(&size), sizeof size });
    return std::all_of(head.begin(), head.begin() + 4,
                       [](char c) { return c >= ' ' && c <= '~'; }) &&
           (size <= rest.size || __builtin_bswap32(size) <= rest.size);
}

} // namespace

// libsndfile finds the samples. Our own conversion reads them, as it is much faster.
recordings read_wav(reading& from)
{
    static std::mutex error_mutex; // libsndfile keeps one error for all failed opens
    const std::scoped_lock lock(error_mutex);
    const byte_range whole = from.open(from.path);
    const int descriptor = dup(from.home.descriptor(whole.path));
    lseek(descriptor, 0, SEEK_SET);
    SF_INFO info{};
    const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(
        sf_open_fd(descriptor, SFM_READ, &info, SF_TRUE), sf_close);
    require(file != nullptr, "it is damaged or not a WAV file (", sf_strerror(nullptr),
            "). If these are raw samples, rename it to their type, such as .cs16");
    const number_type number = number_of(file.get(), info);
    sf_seek(file.get(), 0, SEEK_SET);
    const int64_t start = lseek(descriptor, 0, SEEK_CUR), held = whole.size - start;

    const int64_t step = int64_t{ number.bytes } * info.channels;
    const int64_t promised = promised_bytes(file.get()).value_or(info.frames * step);
    const int64_t padded = promised + promised % 2;
    int64_t size = promised;
    if (promised > held) {
        from.warn("it is cut off: its header promises ", promised / step,
                  " samples, and it has ", held / step);
        size = held - held % step;
    } else if (padded < held && !is_trailer(whole.part(start + padded, held - padded)) &&
               !is_trailer(whole.part(start + promised, held - promised))) {
        // A recorder that is killed, or that passes 4 GiB, leaves such a header.
        from.warn("its header counts ", promised / step, " samples, but ", held / step,
                  " follow, and all are read");
        size = held;
    }
    recording out = interleaving(false, info.channels, from.options)
                        .read(whole.part(start, size), number, from);
    read_name(from.path.filename(), out);
    out.sample_rate = info.samplerate;
    return { std::move(out) };
}

} // namespace gr::amc
