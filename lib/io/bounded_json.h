// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "base/error.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <utility>

namespace gr::amc {

//! Parses JSON from a file, unless it is too deep or would take too much memory.
nlohmann::json parse_bounded(std::string_view text);

//! The library's own conversion would round a fraction, and wrap a large number round.
template <class Integer>
Integer as_whole(const nlohmann::json& value)
{
    const double number = value.is_number() ? value.get<double>() : NAN;
    if (!(std::abs(number) <= 0x1p53) || number != std::floor(number) ||
        !std::in_range<Integer>(static_cast<int64_t>(number)))
        reject(value.dump(-1, ' ', true).substr(0, 40),
               " is not a whole number in range");
    return static_cast<Integer>(number);
}

template <class Integer>
std::vector<Integer> as_wholes(const nlohmann::json& list)
{
    std::vector<Integer> out;
    for (const nlohmann::json& value : list.get_ref<const nlohmann::json::array_t&>())
        out.push_back(as_whole<Integer>(value));
    return out;
}

} // namespace gr::amc
