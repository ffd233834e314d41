// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/bounded_json.h"

namespace gr::amc {

// The parser's own callback could count too, but makes its time quadratic.
nlohmann::json parse_bounded(std::string_view text)
{
    constexpr int64_t most_nesting = 16, most_items = 1 << 19;
    int64_t depth = 0, items = 0;
    bool quoted = false;
    for (size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (quoted) {
            quoted = c != '"';
            i += c == '\\' ? 1 : 0;
            continue;
        }
        quoted = c == '"';
        const bool opens = c == '[' || c == '{';
        depth += opens ? 1 : c == ']' || c == '}' ? -1 : 0;
        items += opens || quoted ? 1 : 0;
        require(depth <= most_nesting, "its JSON is nested more than ", most_nesting,
                " deep");
        require(items <= most_items, "its JSON has more than ", most_items,
                " lists, objects and strings");
    }
    return nlohmann::json::parse(text);
}

} // namespace gr::amc
