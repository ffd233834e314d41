// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/hdf5_file.h"

#include "io/arrays.h"
#include "signal/dsp.h"

#include <highfive/highfive.hpp>

#include <cerrno>
#include <mutex>
#include <system_error>

namespace gr::amc {
namespace {

constexpr size_t length = 1024, class_count = 24;
constexpr auto synthetic_mark = "synthetic";
using extents = std::vector<size_t>;

//! HDF5 is seldom built thread-safe.
std::recursive_mutex library_mutex;

template <class Work>
auto with_library(const Work& work)
{
    const std::scoped_lock lock(library_mutex);
    const HighFive::SilenceHDF5 quiet;
    try {
        return work();
    } catch (const HighFive::Exception& error) {
        reject("it is cut off, damaged or not HDF5: ", error.what());
    }
}

void writing(const std::string& path, const auto& work)
{
    const std::scoped_lock lock(library_mutex);
    const HighFive::SilenceHDF5 quiet;
    errno = 0;
    try {
        work();
    } catch (const HighFive::Exception& error) {
        const int cause = errno;
        reject("cannot write ", path, ": ",
               cause != 0 ? std::generic_category().message(cause) : error.what());
    }
}

//! HDF5 cannot close a file whose buffer does not fit on the disk.
struct unbuffered {
    void apply(hid_t access) const { H5Pset_sieve_buf_size(access, 0); }
};

struct open_file {
    HighFive::File file;
    std::map<std::string, HighFive::DataSet> arrays;
};

//! Where to find an array again, once other files have been read in between.
struct array_address {
    storage* home;
    std::string path, name;

    const HighFive::DataSet& open() const
    {
        open_file& kept = home->keep("hdf5:" + path, [&] {
            return std::shared_ptr<open_file>(
                new open_file{ HighFive::File(path) }, [](const open_file* closed) {
                    const std::scoped_lock lock(library_mutex);
                    delete closed;
                });
        });
        if (!kept.arrays.contains(name)) {
            // A compressed file may spread one row over many chunks, which must all stay
            // cached.
            HighFive::DataSetAccessProps access;
            access.add(HighFive::Caching(100003, size_t{ 256 } << 20));
            kept.arrays.emplace(name, kept.file.getDataSet(name, access));
        }
        return kept.arrays.at(name);
    }
};

//! h5py stores a complex number as a pair of floats called r and i.
HighFive::CompoundType complex_pair()
{
    return { { { "r", HighFive::create_datatype<float>(), 0 },
               { "i", HighFive::create_datatype<float>(), sizeof(float) } },
             2 * sizeof(float) };
}

char kind_of(const HighFive::DataType& type)
{
    switch (type.getClass()) {
    case HighFive::DataTypeClass::Float:
        return 'f';
    case HighFive::DataTypeClass::Integer:
    case HighFive::DataTypeClass::Enum:
        return 'i';
    case HighFive::DataTypeClass::String:
        return 'U';
    case HighFive::DataTypeClass::Compound:
        return H5Tget_member_index(type.getId(), "r") == 0 &&
                       H5Tget_member_index(type.getId(), "i") == 1
                   ? 'c'
                   : 'O';
    default:
        return 'O';
    }
}

void read_values(const HighFive::DataSet& array,
                 extents shape,
                 bool complex,
                 int64_t first,
                 std::span<float> out)
{
    constexpr size_t most_row = 1 << 24;
    const HighFive::DataType type =
        complex ? HighFive::DataType(complex_pair()) : HighFive::create_datatype<float>();
    if (shape.empty())
        return array.read_raw(out.data(), type);
    size_t row = complex ? 2 : 1;
    for (size_t axis = 1; axis < shape.size(); ++axis)
        row *= shape[axis];
    require(row <= most_row, "its rows have more than 2^24 values");
    const size_t skipped = first % row;
    extents offset(shape.size());
    offset[0] = first / row;
    shape[0] = (skipped + out.size() + row - 1) / row;
    if (shape[0] * row == out.size())
        return array.select(offset, shape).read_raw(out.data(), type);
    std::vector<float> rows(shape[0] * row);
    array.select(offset, shape).read_raw(rows.data(), type);
    std::copy_n(&rows[skipped], out.size(), out.begin());
}

std::vector<std::string> read_texts(const HighFive::DataSet& array)
{
    auto out = array.getDimensions().empty()
                   ? std::vector{ array.read<std::string>() }
                   : array.reshapeMemSpace({ array.getElementCount() })
                         .read<std::vector<std::string>>();
    for (std::string& padded : out)
        padded.resize(std::min(padded.size(), padded.find('\0')));
    return out;
}

stored_array describe(const array_address& address)
{
    const HighFive::DataSet& array = address.open();
    const extents shape = array.getDimensions();
    const char kind = kind_of(array.getDataType());
    const std::string type = array.getDataType().string();
    return { { shape.begin(), shape.end() },
             kind,
             type,
             [=](int64_t first, std::span<float> out, bool scaled) {
                 require(!scaled || kind != 'i', address.name, " holds ", type,
                         ", not floating-point samples");
                 with_library([&] {
                     read_values(address.open(), shape, kind == 'c', first, out);
                 });
             },
             [=] { return with_library([&] { return read_texts(address.open()); }); } };
}

} // namespace

recordings read_hdf5(reading& from)
{
    const std::string path = from.open(from.path).path;
    stored_arrays arrays;
    const bool synthetic = with_library([&] {
        const HighFive::File file(path);
        for (const std::string& name : file.listObjectNames())
            if (file.getObjectType(name) == HighFive::ObjectType::Dataset)
                arrays[name] = describe({ &from.home, path, name });
        // These may lie within groups.
        for (const std::string& name :
             { from.options.samples_key, from.options.label_key })
            if (!name.empty() && file.exist(name))
                arrays[name] = describe({ &from.home, path, name });
        return file.hasAttribute(synthetic_mark);
    });
    recording out = from_arrays(std::move(arrays), /*radioml=*/true, from);
    out.synthetic = synthetic;
    gr_complex first; // a file that cannot give samples should fail as it is opened
    out.read(0, { &first, 1 });
    return { std::move(out) };
}

struct radioml_writer::handles {
    HighFive::File file;
    HighFive::DataSet x, y, z;
};

radioml_writer::radioml_writer(const std::string& path, int64_t rows, int64_t written)
    : d_path(path), d_written(written)
{
    writing(d_path, [&] {
        HighFive::FileAccessProps access;
        access.add(unbuffered());
        if (written > 0) {
            const HighFive::File file(path, HighFive::File::ReadWrite, access);
            d_file = std::make_unique<handles>(handles{
                file, file.getDataSet("X"), file.getDataSet("Y"), file.getDataSet("Z") });
            return;
        }
        const auto n = static_cast<size_t>(rows);
        HighFive::File file(path, HighFive::File::Truncate, access);
        file.createAttribute(synthetic_mark,
                             std::string("made by gr-amc's radioml profile"));
        // Laid out at once, so that from here on only rows are written.
        HighFive::DataSetCreateProps early;
        early.add(HighFive::AllocationTime(H5D_ALLOC_TIME_EARLY));
        d_file = std::make_unique<handles>(handles{
            file,
            file.createDataSet<float>("X", HighFive::DataSpace(extents{ n, length, 2 }),
                                      early),
            file.createDataSet<int64_t>(
                "Y", HighFive::DataSpace(extents{ n, class_count }), early),
            file.createDataSet<int64_t>("Z", HighFive::DataSpace(extents{ n, 1 }),
                                        early) });
        file.flush();
    });
}

radioml_writer::~radioml_writer() { close(); }

void radioml_writer::append(const gr_complex* frames,
                            std::span<const int> labels,
                            int snr_label)
{
    const size_t count = labels.size();
    std::vector<int64_t> one_hot(count * class_count), snrs(count, snr_label);
    for (size_t i = 0; i < count; ++i)
        one_hot.at(i * class_count + labels[i]) = 1;
    writing(d_path, [&] {
        require(d_file != nullptr, "the file is closed");
        d_file->x.select({ d_written, 0, 0 }, { count, length, 2 })
            .write_raw(reals(frames));
        d_file->y.select({ d_written, 0 }, { count, class_count })
            .write_raw(one_hot.data());
        d_file->z.select({ d_written, 0 }, { count, 1 }).write_raw(snrs.data());
    });
    d_written += count;
}

void radioml_writer::close()
{
    const std::scoped_lock lock(library_mutex);
    const HighFive::SilenceHDF5 quiet;
    d_file.reset();
}

} // namespace gr::amc
