// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/arrays.h"
#include "io/pickle.h"

namespace gr::amc {
namespace {

using value = pickle::value;

//! A NumPy array or scalar, from the call that would make it.
stored_array as_array(const pickle& all, const value& call, reading& from)
{
    const std::string& maker = all.item(call, 0).text;
    const auto descr = [&](const value& dtype) {
        return all.item(all.item(dtype, 2), 1).text +
               all.item(all.item(dtype, 1), 0).text;
    };
    if (maker == "numpy.scalar") {
        const value& parts = all.item(call, 1);
        return numpy_array(descr(all.item(parts, 0)), {}, false,
                           all.bytes(all.item(parts, 1)), from);
    }
    // Its arguments are (data, dtype, shape, order), and otherwise the array's state is
    // (version, shape, dtype, Fortran's order, data).
    const bool direct = maker == "numpy._frombuffer";
    const value& parts = all.item(call, direct ? 1 : 2);
    const value &extents = all.item(parts, direct ? 2 : 1), &order = all.item(parts, 3);
    require(!direct || order.text == "C" || order.text == "F",
            "an array's axes are stored out of order: save it with "
            "numpy.ascontiguousarray");
    std::vector<int64_t> shape;
    for (size_t axis = 0; axis < extents.items.size(); ++axis) {
        const double extent = all.item(extents, axis).number;
        shape.push_back(extent >= 0 && extent < 0x1p48 ? static_cast<int64_t>(extent)
                                                       : -1);
    }
    return numpy_array(descr(all.item(parts, direct ? 1 : 2)), shape,
                       order.text == "F" || order.number != 0,
                       all.bytes(all.item(parts, direct ? 0 : 4)), from);
}

std::pair<std::string, float> as_key(const pickle& all, const value& key, reading& from)
{
    const value &name = all.item(key, 0), &snr = all.item(key, 1);
    std::pair out{ name.text,
                   snr.kind == pickle::kind::number ? float(snr.number) : NAN };
    if (name.kind == pickle::kind::call && all.item(name, 0).text == "_codecs.encode")
        out.first = all.bytes(name).text(0, 256);
    else if (name.kind == pickle::kind::call)
        if (const auto scalar = as_array(all, name, from); scalar.kind == 'U')
            out.first = scalar.texts().at(0);
    if (snr.kind == pickle::kind::call)
        if (const auto scalar = as_array(all, snr, from);
            scalar.kind == 'i' || scalar.kind == 'f')
            scalar.read(0, { &out.second, 1 }, /*scaled=*/false);
    require(!out.first.empty() && !std::isnan(out.second),
            "its keys are not (class, SNR), as those of RadioML 2016 are");
    return out;
}

} // namespace

recordings read_pickle(reading& from)
{
    const pickle all(from.open(from.path));
    const value& root = all.root();
    require(root.kind == pickle::kind::dict && !root.items.empty(),
            "it is not a dictionary by (class, SNR), as RadioML 2016 is");
    // Python 2 keeps a dictionary in no order.
    std::map<std::pair<std::string, float>, recording> entries;
    recording out;
    for (size_t i = 0; i < root.items.size(); i += 2) {
        const auto key = as_key(all, all.item(root, i), from);
        const stored_array frames = as_array(all, all.item(root, i + 1), from);
        if (frames.size() == 0)
            continue;
        const recording& entry = entries[key] = from_samples(key.first, frames, from);
        const int64_t length =
            entry.frame_length > 0 ? entry.frame_length : entry.samples;
        require(out.frame_length == 0 || length == out.frame_length, "it has frames of ",
                out.frame_length, " samples and of ", length);
        out.frame_length = length;
    }
    std::vector<std::pair<int64_t, sample_reader>> parts;
    for (const auto& [key, entry] : entries) {
        out.annotate({ .first = out.samples,
                       .count = entry.samples,
                       .label = out.label(key.first),
                       .snr_label = key.second });
        out.samples += entry.samples;
        parts.emplace_back(entry.samples, entry.read);
    }
    out.read = joined(std::move(parts));
    return { std::move(out) };
}

} // namespace gr::amc
