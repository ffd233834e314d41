// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace gr::amc {

template <class... Parts>
std::string text(const Parts&... parts)
{
    std::ostringstream out;
    (out << ... << parts);
    return out.str();
}

//! Throws std::invalid_argument (ValueError in Python) with the parts as its message.
template <class... Parts>
[[noreturn]] void reject(const Parts&... parts)
{
    throw std::invalid_argument(text(parts...));
}

template <class... Parts>
void require(bool condition, const Parts&... parts)
{
    if (!condition)
        reject(parts...);
}

inline void require_positive(const char* name, std::optional<double> value)
{
    if (value)
        require(*value > 0 && std::isfinite(*value), name, " is ", *value,
                ": give a finite number above 0");
}

template <class Names>
std::string listed(const Names& names)
{
    std::string out;
    for (const auto& name : names)
        out += (out.empty() ? "" : ", ") + std::string(name);
    return out;
}

//! The position of `name` in `names`. `what` names the option in the error.
template <class Names = std::vector<std::string>>
int choose(const std::string& what, const std::string& name, const Names& names)
{
    const auto found = std::find(std::begin(names), std::end(names), name);
    if (found == std::end(names))
        reject("unknown ", what, " '", name, "': choose from ", listed(names));
    return static_cast<int>(found - std::begin(names));
}

} // namespace gr::amc
