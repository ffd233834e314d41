// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/raw_file.h"

#include "base/labels.h"
#include "io/interleaved.h"

#include <charconv>
#include <fstream>
#include <regex>

namespace gr::amc {
namespace {

//! These say nothing of the type.
bool is_vague(const std::string& suffix)
{
    constexpr std::string_view vague[] = { "", ".raw", ".iq", ".bin", ".dat", ".data" };
    return std::ranges::count(vague, suffix) > 0;
}

std::optional<sample_type> type_of_word(const std::string& word)
{
    // URH counts the bits of a whole sample.
    static const std::map<std::string, std::string> names = {
        { "cfile", "cf32" },     { "complex", "cf32" },    { "complex16s", "ci8" },
        { "complex16u", "cu8" }, { "complex32s", "ci16" }, { "complex32u", "cu16" },
    };
    const auto found = names.find(word);
    return sample_type::parse(found == names.end() ? word : found->second);
}

//! `name` is in lower case.
std::optional<sample_type> type_of_name(const std::filesystem::path& name)
{
    const std::string suffix = name.extension(), stem = name.stem();
    if (!is_vague(suffix))
        return type_of_word(suffix.substr(1));
    static const std::regex gqrx(R"(gqrx_\d+_\d+_\d+_\d+_fc)"),
        word(R"((?:^|[^a-z0-9])((?:c[fsiu]|[fs]c)\d+(?:_[lb]e)?)(?![a-z0-9]))");
    if (std::regex_search(stem, gqrx))
        return sample_type{};
    std::smatch found;
    return std::regex_search(stem, found, word) ? type_of_word(found[1]) : std::nullopt;
}

void require_headerless(const byte_range& bytes)
{
    const std::string head = bytes.text(0, 256);
    const std::pair<std::string_view, std::string_view> marks[] = {
        { "RIFF", ".wav" },   { "RF64", ".wav" },     { "\x93NUMPY", ".npy" },
        { "PK\3\4", ".npz" }, { "\x89HDF", ".hdf5" },
    };
    for (const auto& [mark, suffix] : marks)
        require(!head.starts_with(mark), "it begins like a ", suffix,
                " file: give it that suffix, or give --sample-type if it is raw");
    require(head.find("rx_rate") == std::string::npos,
            "it has the headers of GNU Radio's File Meta Sink: take them out with a File "
            "Meta Source");
}

//! `prefix` is k, m or g, for kilo, mega or giga, or is empty.
double quantity(std::string digits, const std::string& prefix)
{
    std::ranges::replace(digits, '_', '.');
    digits += prefix == "k" ? "e3" : prefix == "m" ? "e6" : prefix == "g" ? "e9" : "";
    double value = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return value;
}

//! From the hidden file that gr_amc leaves beside raw frames; 0 if it is of other
//! samples.
int64_t marked_frame_length(const std::filesystem::path& path, const byte_range& bytes)
{
    const auto beside =
        path.parent_path() / text(".", path.filename().string(), ".frames");
    if (std::error_code unknown; !std::filesystem::is_regular_file(beside, unknown))
        return 0;
    std::ifstream mark(beside, std::ios::binary);
    int64_t version = 0, length = 0, size = 0;
    (mark >> version >> length >> size).ignore();
    const std::string start = bytes.text(0, 256);
    std::string kept(start.size(), 0);
    mark.read(kept.data(), std::ssize(kept));
    const bool fits = mark && version == 1 && size == bytes.size && kept == start;
    return fits && length > 0 && length <= size ? length : 0;
}

} // namespace

bool is_raw_suffix(const std::string& suffix)
{
    return is_vague(suffix) || type_of_word(suffix.substr(1));
}

void read_name(const std::string& name, recording& out)
{
    // Each has the frequency and its prefix, and then the rate and its prefix.
    static const std::regex both[] = {
        std::regex(R"(gqrx_\d+_\d+_(\d+)()_(\d+)()_fc)"),
        std::regex(R"(-(\d+(?:[_.]\d+)?)([kmg]?)hz-(\d+(?:[_.]\d+)?)([kmg]?)sps)"), // URH
        std::regex(R"(_(\d+(?:\.\d+)?)(m)_(\d+(?:\.\d+)?)(k)[_.])"), // rtl_433
    };
    const std::string lower = lower_case(name);
    std::smatch found;
    for (const auto& pattern : both)
        if (std::regex_search(lower, found, pattern)) {
            out.captures = { { .frequency = quantity(found[1], found[2]) } };
            if (const double rate = quantity(found[3], found[4]); rate > 0)
                out.sample_rate = rate;
            return;
        }
}

std::string named_sample_type(const std::filesystem::path& path)
{
    const auto type = type_of_name(lower_case(path.filename()));
    return type ? type->name() : "";
}

recordings read_raw(reading& from)
{
    const byte_range bytes = from.open(from.path);
    const std::filesystem::path name = lower_case(from.path.filename());
    const bool given = !from.options.sample_type.empty();
    if (!given)
        require_headerless(bytes);
    auto claimed = type_of_name(name);
    if (!claimed && !given && is_vague(name.extension())) {
        claimed = sample_type{};
        from.warn("its name gives no sample type, so it is read as cf32. For another, "
                  "give --sample-type");
    }
    const sample_type type = settle_type(
        claimed,
        text("'", from.path.extension().string(),
             "' is not the suffix of a known format. If these are raw samples"),
        bytes, from);
    recording out =
        interleaving(type.complex, 1, from.options).read(bytes, type.number, from);
    read_name(name, out);
    out.frame_length = marked_frame_length(from.path, bytes);
    return { std::move(out) };
}

} // namespace gr::amc
