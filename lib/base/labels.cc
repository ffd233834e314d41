// SPDX-License-Identifier: GPL-3.0-or-later
#include "base/labels.h"

#include "base/error.h"

#include <boost/algorithm/string/case_conv.hpp>

#include <charconv>

namespace gr::amc {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

} // namespace

std::string lower_case(std::string name)
{
    boost::to_lower(name, std::locale::classic());
    return name;
}

std::string label_key(const std::string& label)
{
    const std::string lower = lower_case(label);
    std::string key;
    for (size_t i = 0; i < lower.size(); ++i) {
        const char c = lower[i];
        const bool decimal_point =
            c == '.' && i > 0 && is_digit(lower[i - 1]) && is_digit(lower[i + 1]);
        if (static_cast<unsigned char>(c) >= 128 || is_digit(c) ||
            (c >= 'a' && c <= 'z') || decimal_point)
            key += c;
    }
    std::ranges::rotate(key, std::ranges::find_if_not(key, is_digit));
    // Punctuation is all that tells -10 from 10.
    return key.find_first_not_of("0123456789.") == std::string::npos ? label : key;
}

label_index::label_index(const std::vector<std::string>& classes)
    : d_count(static_cast<int>(classes.size()))
{
    for (int i = 0; i < d_count; ++i) {
        d_exact.emplace(classes[i], i);
        if (const auto [entry, fresh] = d_keys.emplace(label_key(classes[i]), i); !fresh)
            entry->second = -1;
    }
}

int label_index::find(const std::string& label, bool number) const
{
    if (const auto found = d_exact.find(label); found != d_exact.end())
        return found->second;
    if (const auto found = d_keys.find(label_key(label)); found != d_keys.end())
        return found->second;
    int position = -1;
    if (number)
        std::from_chars(label.data(), label.data() + label.size(), position);
    return position >= 0 && position < d_count ? position : -1;
}

int choose_label(const std::string& what,
                 const std::string& label,
                 const std::vector<std::string>& classes)
{
    const int found = label_index(classes).find(label);
    return found >= 0 ? found : choose(what, label, classes);
}

label_map::label_map(const std::vector<std::string>& pairs)
    : d_used(pairs.size()), d_index({})
{
    for (const std::string& pair : pairs) {
        require(std::ranges::count(pair, '=') == 1 && pair[0] != '=', "label_map has '",
                pair, "': give FROM=TO, and each pair as a word or list item of its own");
        d_from.push_back(pair.substr(0, pair.find('=')));
        d_to.push_back(pair.substr(pair.find('=') + 1));
        require(std::ranges::count(d_from, d_from.back()) == 1, "label_map has '",
                d_from.back(), "' twice");
    }
    d_index = label_index(d_from);
}

std::string label_map::rename(const std::string& label)
{
    const int found = d_index.find(label);
    if (found < 0)
        return label;
    d_used[found] = true;
    return d_to[found];
}

std::vector<std::string> label_map::unused() const
{
    std::vector<std::string> out;
    for (size_t i = 0; i < d_from.size(); ++i)
        if (!d_used[i])
            out.push_back(d_from[i]);
    return out;
}

} // namespace gr::amc
