// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/safetensors.h"

#include "base/error.h"
#include "io/files.h"

#include <nlohmann/json.hpp>

#include <bit>
#include <fstream>

namespace gr::amc {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr uint64_t most_header_bytes = 16 << 20;
constexpr int most_nesting = 16;

array read_array(std::ifstream& file,
                 const nlohmann::json& entry,
                 uint64_t start,
                 uint64_t& unread)
{
    require(entry.at("dtype") == "F32", "an array has type ", entry.at("dtype"),
            ", not F32");
    array out{ .shape = entry.at("shape") };
    const auto [first, last] = entry.at("data_offsets").get<std::array<uint64_t, 2>>();
    double bytes = sizeof(float);
    for (const int64_t extent : out.shape)
        bytes *= static_cast<double>(extent);
    require(first <= last && bytes == static_cast<double>(last - first),
            "an array's size does not fit its shape");
    require(last - first <= unread, "it is cut off");
    unread -= last - first;
    out.values.resize((last - first) / sizeof(float));
    file.seekg(static_cast<std::streamoff>(start + first));
    file.read(reinterpret_cast<char*>(out.values.data()),
              static_cast<std::streamsize>(bytes));
    require(file.good(), "it is cut off");
    return out;
}

} // namespace

safetensors safetensors::read(const std::filesystem::path& path)
{
    std::ifstream file(path, std::ios::binary);
    require(file.good(), "it cannot be read");
    uint64_t header_bytes = 0;
    file.read(reinterpret_cast<char*>(&header_bytes), sizeof header_bytes);
    require(file.good() && header_bytes <= most_header_bytes && file.peek() == '{',
            "it is not a safetensors file");
    std::string header(header_bytes, ' ');
    file.read(header.data(), static_cast<std::streamsize>(header_bytes));
    require(file.good(), "it is cut off");

    const uint64_t start = sizeof header_bytes + header_bytes;
    uint64_t unread = std::filesystem::file_size(path) - start;
    const auto entries = nlohmann::json::parse(header, [](int depth, auto, auto&) {
        require(depth <= most_nesting, "its header is nested too deeply");
        return true;
    });
    safetensors out;
    for (const auto& [name, entry] : entries.items()) {
        if (name == "__metadata__")
            entry.get_to(out.metadata);
        else
            out.arrays[name] = read_array(file, entry, start, unread);
    }
    return out;
}

void safetensors::write(const std::filesystem::path& path) const
{
    nlohmann::json entries = { { "__metadata__", metadata } };
    std::string data;
    for (const auto& [name, array] : arrays) {
        const size_t first = data.size();
        data.append(reinterpret_cast<const char*>(array.values.data()),
                    array.values.size() * sizeof(float));
        entries[name] = { { "dtype", "F32" },
                          { "shape", array.shape },
                          { "data_offsets", { first, data.size() } } };
    }
    std::string header = entries.dump();
    header.resize((header.size() + 7) / 8 * 8, ' ');
    const uint64_t header_bytes = header.size();
    write_whole(path, std::string(reinterpret_cast<const char*>(&header_bytes),
                                  sizeof header_bytes) +
                          header + data);
}

} // namespace gr::amc
