// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sigmf_metadata.h"

#include "base/error.h"

#include <nlohmann/json.hpp>

#include <utility>

namespace gr::amc {
namespace {

using nlohmann::json;

const json* field(const json& object, const std::string& key)
{
    const auto found = object.find(key);
    return found == object.end() || found->is_null() ? nullptr : &*found;
}

[[noreturn]] void refuse(const std::string& key, const json& value, const char* wanted)
{
    reject(key, " is ", value.dump(-1, ' ', true).substr(0, 40), ", not ", wanted);
}

std::optional<double> number(const json& object, const std::string& key)
{
    const json* const value = field(object, key);
    if (value == nullptr)
        return {};
    if (!value->is_number())
        refuse(key, *value, "a number");
    return value->get<double>();
}

std::optional<int64_t> whole(const json& object, const std::string& key)
{
    const auto value = number(object, key);
    if (!value)
        return {};
    // Sums of a few of these cannot overflow.
    if (*value < 0 || *value > 0x1p61 || *value != std::floor(*value))
        refuse(key, object[key], "a whole number from 0 to 2^61");
    return object[key].get<int64_t>();
}

std::string words(const json& object, const std::string& key)
{
    const json* const value = field(object, key);
    if (value != nullptr && !value->is_string())
        refuse(key, *value, "text");
    return value == nullptr ? "" : value->get<std::string>();
}

void add_annotation(const json& entry, const std::string& label_key, recording& out)
{
    const auto first = whole(entry, "core:sample_start");
    if (!first)
        reject("an annotation has no core:sample_start");
    if (const json* const maker = field(entry, "core:generator");
        maker != nullptr && *maker == "gr_amc classify")
        return; // a model's guess is no truth
    const json* const label = field(entry, label_key);
    const std::string name = label != nullptr && label->is_number_integer()
                                 ? label->dump()
                                 : words(entry, label_key);
    const annotation added{
        *first,
        whole(entry, "core:sample_count").value_or(sigmf_metadata::open_ended),
        name.empty() ? -1 : out.label(name),
        static_cast<float>(number(entry, "amc:snr_db").value_or(NAN)),
        static_cast<float>(number(entry, "amc:snr_label").value_or(NAN)),
        number(entry, "core:freq_lower_edge").value_or(NAN),
        number(entry, "core:freq_upper_edge").value_or(NAN)
    };
    out.annotations.push_back(added);
}

void add_capture(const json& entry, sigmf_metadata& out)
{
    const int64_t first = whole(entry, "core:sample_start").value_or(0);
    out.described.captures.push_back(
        { first, number(entry, "core:frequency"), words(entry, "core:datetime") });
    if (const int64_t bytes = whole(entry, "core:header_bytes").value_or(0); bytes > 0)
        out.header_bytes[first] = bytes;
}

void add_global(const json& global, sigmf_metadata& out)
{
    out.datatype = words(global, "core:datatype");
    out.dataset = words(global, "core:dataset");
    out.channels = whole(global, "core:num_channels").value_or(1);
    out.trailing_bytes = whole(global, "core:trailing_bytes").value_or(0);
    if (const auto rate = number(global, "core:sample_rate"); rate && *rate > 0)
        out.described.sample_rate = rate;
    out.described.frame_length = whole(global, "amc:frame_length").value_or(0);
    const json* const synthetic = field(global, "amc:synthetic");
    out.described.synthetic = synthetic != nullptr && *synthetic == true;
    if (const json* const extensions = field(global, "core:extensions"))
        for (const json& extension : *extensions)
            if (const json* const optional = field(extension, "optional");
                optional != nullptr && *optional == false &&
                words(extension, "name") != "amc")
                out.required_extensions.push_back(words(extension, "name"));
}

//! The standard counts from core:offset, but some programs count from the file's start.
void subtract_offset(int64_t offset, sigmf_metadata& out)
{
    const auto early = [&](const auto& entry) { return entry.first < offset; };
    recording& described = out.described;
    if (std::ranges::any_of(described.annotations, early))
        return;
    for (annotation& entry : described.annotations)
        entry.first -= offset;
    if (std::ranges::any_of(described.captures, early))
        return;
    for (capture& entry : described.captures)
        entry.first -= offset;
    for (const auto& [first, bytes] : std::exchange(out.header_bytes, {}))
        out.header_bytes[first - offset] = bytes;
}

} // namespace

sigmf_metadata sigmf_metadata::parse(std::istream& stream, const std::string& label_key)
{
    sigmf_metadata out;
    std::string section;
    constexpr int most_kept = 4096;
    int kept = 0;
    // Segments are taken in as they are parsed, and extensions' fields are not kept, so
    // memory does not grow with the text.
    const auto sift = [&](int depth, json::parse_event_t event, json& value) {
        require(depth <= most_nesting, "its metadata is nested more than ", most_nesting,
                " deep");
        const bool segments = section == "captures" || section == "annotations";
        if (event == json::parse_event_t::key) {
            const auto& key = value.get_ref<const std::string&>();
            if (depth == 1) {
                section = key;
                return key == "global" || key == "captures" || key == "annotations";
            }
            return depth != (segments ? 3 : 2) || key.starts_with("core:") ||
                   key.starts_with("amc:") || key == label_key;
        }
        if (event != json::parse_event_t::object_end)
            return true;
        if (depth != 2 || !segments) {
            // The parser looks through an object's neighbours at its end.
            require(++kept <= most_kept, "its metadata has more than ", most_kept,
                    " objects in one place");
            return true;
        }
        kept = 0;
        if (section == "captures")
            add_capture(value, out);
        else
            add_annotation(value, label_key, out.described);
        return false;
    };
    try {
        const json all = json::parse(stream, sift);
        const json* const global = field(all, "global");
        if (global == nullptr || !global->is_object())
            reject("its metadata has no 'global' object");
        for (const char* name : { "captures", "annotations" })
            require(field(all, name) == nullptr || all[name] == json::array(), "its ",
                    name, " are not a list of objects");
        add_global(*global, out);
        subtract_offset(whole(*global, "core:offset").value_or(0), out);
    } catch (const json::parse_error& error) {
        reject("its metadata is not JSON in UTF-8: it breaks off at byte ", error.byte);
    } catch (const json::exception& error) {
        reject("its metadata cannot be read: ", error.what());
    }
    std::ranges::stable_sort(out.described.captures, {}, &capture::first);
    return out;
}

} // namespace gr::amc
