// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/storage.h"

namespace gr::amc {

/*!
 * What a Python pickle describes, as plain data. Nothing is imported or called: a call
 * is only written down. Values refer to each other by their positions.
 */
class pickle
{
public:
    static constexpr size_t most_values = 1 << 19;

    enum class kind : uint8_t { none, number, string, tuple, dict, global, call };

    struct value {
        pickle::kind kind = kind::none;
        double number = 0;
        std::string text; //!< a global's name, or a short string
        byte_range bytes; //!< a long string, which stays on disk
        bool utf8 = false;
        //! A dict's keys and values take turns. A call has its function, its arguments
        //! and perhaps a state.
        std::vector<int> items;
    };

    //! Fails at any function but those that NumPy's arrays are saved with.
    explicit pickle(const byte_range& file);

    const value& root() const { return d_values[d_root]; }
    //! Item `index` of `parent`, which must be there.
    const value& item(const value& parent, size_t index) const;
    //! A string's bytes, also where Python 3 has saved them as text.
    byte_range bytes(const value& string) const;

private:
    class parser;
    storage* d_home;
    std::vector<value> d_values;
    int d_root = 0;
};

} // namespace gr::amc
