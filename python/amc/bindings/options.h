// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common.h"
#include "train/train.h"

#include <gnuradio/amc/channel_options.h>
#include <gnuradio/amc/classifier_sink.h>
#include <gnuradio/amc/recording_source.h>
#include <gnuradio/amc/robustness_probe.h>
#include <gnuradio/amc/signal_source.h>

namespace gr::amc::python {

/*!
 * The keyword arguments that fill one struct of options. Blocks, functions and the
 * command line all go through these tables, so an option has one name, default and
 * description.
 */
template <class Options>
class option_table
{
public:
    template <class Value>
    option_table& add(const char* name, Value Options::* member, const char* help)
    {
        d_entries.push_back(
            { name, type_name(Value{}), help,
              [member](const Options& from) { return py::cast(from.*member); },
              [member](Options& to, const py::handle& value) {
                  to.*member = convert<Value>(value);
              } });
        return *this;
    }

    //! Moves this table's keywords out of `given`. None stands for the default.
    Options take(py::dict& given) const
    {
        Options out;
        for (const entry& option : d_entries) {
            const py::object value = given.attr("pop")(option.name, py::none());
            try {
                if (!value.is_none())
                    option.set(out, value);
            } catch (const py::cast_error&) {
                throw py::value_error(
                    py::str("{} is {!r}: {}").format(option.name, value, option.help));
            }
        }
        return out;
    }

    //! (name, type, default, help) for each option.
    py::list describe() const
    {
        py::list out;
        for (const entry& option : d_entries)
            out.append(
                py::make_tuple(option.name, option.type, option.get({}), option.help));
        return out;
    }

    //! The same as lines for a docstring.
    std::string doc() const
    {
        std::string out = "\n";
        for (const entry& option : d_entries)
            out += py::str("\n{}={!r}\n    {}")
                       .format(option.name, option.get({}), option.help)
                       .template cast<std::string>();
        return out;
    }

private:
    struct entry {
        const char* name;
        std::string type;
        const char* help;
        std::function<py::object(const Options&)> get;
        std::function<void(Options&, const py::handle&)> set;
    };

    template <class Value>
    static std::string type_name(const Value&)
    {
        if constexpr (std::is_same_v<Value, std::string>)
            return "str";
        else if constexpr (std::is_arithmetic_v<Value>)
            return std::is_same_v<Value, bool> ? "bool"
                   : std::is_integral_v<Value> ? "int"
                                               : "float";
        else
            return type_name(typename Value::value_type{}) +
                   (std::ranges::range<Value> ? " list" : "");
    }

    template <class Value>
    static Value convert(const py::handle& value)
    {
        if constexpr (std::is_same_v<Value, std::string>) {
            if (py::hasattr(value, "__index__")) // a class, by its index
                return py::str(value);
            if (py::isinstance<py::str>(value) || py::hasattr(value, "__fspath__"))
                return as_path(value);
        }
        if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
            if (py::isinstance<py::str>(value))
                return { value.cast<std::string>() };
            if (py::isinstance<py::dict>(value)) { // a label map
                Value pairs;
                for (const auto& [from, to] : value.cast<py::dict>())
                    pairs.push_back(py::str("{}={}").format(from, to));
                return pairs;
            }
        }
        return value.cast<Value>();
    }

    std::vector<entry> d_entries;
};

//! Fails if any keyword was left untaken.
void require_all_taken(const py::dict& given);

const option_table<model_options>& model_table();
const option_table<attack_options>& attack_table();
const option_table<signal_options>& signal_table();
const option_table<channel_options>& channel_table();
const option_table<classifier_options>& classifier_table();
const option_table<tuner_options>& tuning_table();
const option_table<probe_options>& probe_table();
const option_table<read_options>& reading_table();
const option_table<playback_options>& playback_table();
const option_table<selection>& selection_table();
const option_table<train_options>& train_table();

} // namespace gr::amc::python
