// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/radioml_file.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "signal/dsp.h"
#include "signal/radioml.h"

#include <highfive/highfive.hpp>

#include <filesystem>
#include <mutex>
#include <numeric>

namespace gr::amc {
namespace {

constexpr size_t length = 1024, class_count = 24;
constexpr size_t rows_at_once = 4096;
constexpr auto synthetic_mark = "synthetic";
using extents = std::vector<size_t>;

//! HDF5 is seldom built thread-safe.
std::mutex library_mutex;

std::string shown(const extents& shape)
{
    std::vector<std::string> parts;
    for (const size_t extent : shape)
        parts.push_back(std::to_string(extent));
    return "[" + listed(parts) + "]";
}

HighFive::DataSet open_array(const HighFive::File& file, const std::string& name)
{
    require(file.exist(name), "the array ", name, " is missing; it has ",
            listed(file.listObjectNames()));
    // A compressed file may spread one row over many chunks, which must all stay cached.
    HighFive::DataSetAccessProps access;
    access.add(HighFive::Caching(100003, size_t{ 256 } << 20));
    return file.getDataSet(name, access);
}

template <class Value>
void read_rows(const HighFive::DataSet& array, size_t first, size_t count, Value* out)
{
    extents shape = array.getDimensions(), offset(shape.size());
    offset[0] = first;
    shape[0] = count;
    array.select(offset, shape).read_raw(out);
}

bool is_column(const extents& shape, size_t rows)
{
    return shape == extents{ rows } || shape == extents{ rows, 1 };
}

int class_of(std::span<const float> row, size_t number)
{
    if (row.size() == 1) {
        require(row[0] >= 0 && row[0] < class_count && row[0] == std::floor(row[0]),
                "Y is ", row[0], " in row ", number, ": classes run from 0 to 23");
        return static_cast<int>(row[0]);
    }
    require(std::ranges::count(row, 1.F) == 1 &&
                std::ranges::count(row, 0.F) == class_count - 1,
            "Y is not one-hot in row ", number);
    return static_cast<int>(std::ranges::find(row, 1.F) - row.begin());
}

std::vector<int> read_labels(const HighFive::DataSet& y, size_t rows)
{
    const extents shape = y.getDimensions();
    const size_t width = is_column(shape, rows) ? 1 : class_count;
    require(width == 1 || shape == extents{ rows, class_count }, "Y has shape ",
            shown(shape), ", not ", shown({ rows, class_count }), " or ",
            shown({ rows }));
    std::vector<int> labels;
    std::vector<float> part(rows_at_once * width);
    for (size_t first = 0; first < rows; first += rows_at_once) {
        const size_t count = std::min(rows_at_once, rows - first);
        read_rows(y, first, count, part.data());
        for (size_t i = 0; i < count; ++i)
            labels.push_back(class_of({ &part[i * width], width }, first + i));
    }
    return labels;
}

} // namespace

struct radioml_file::handles {
    HighFive::DataSet x;
    bool planar; //!< all of I, then all of Q
};

radioml_file::radioml_file(const std::string& path) : d_path(path)
{
    require(std::filesystem::is_regular_file(path), "no such file: ", path);
    const std::scoped_lock lock(library_mutex);
    const HighFive::SilenceHDF5 quiet;
    try {
        const HighFive::File file(path);
        const auto x = open_array(file, "X"), y = open_array(file, "Y"),
                   z = open_array(file, "Z");
        const extents shape = x.getDimensions();
        const size_t rows = shape.empty() ? 0 : shape[0];
        const bool planar = shape == extents{ rows, 2, length };
        require(planar || shape == extents{ rows, length, 2 }, "X has shape ",
                shown(shape), ", not [n, 1024, 2] or [n, 2, 1024]");
        require(rows > 0, "X has no frames");
        require(x.getDataType().getClass() == HighFive::DataTypeClass::Float, "X holds ",
                x.getDataType().string(), ", not floating-point samples");
        require(is_column(z.getDimensions(), rows), "Z has shape ",
                shown(z.getDimensions()), ", not ", shown({ rows, 1 }));
        d_labels = read_labels(y, rows);
        d_snr_labels.resize(rows);
        read_rows(z, 0, rows, d_snr_labels.data());
        d_synthetic = file.hasAttribute(synthetic_mark);
        d_file = std::make_unique<handles>(handles{ x, planar });
    } catch (const HighFive::Exception& error) {
        reject(path, " is cut off, damaged or not HDF5: ", error.what());
    } catch (const std::invalid_argument& error) {
        reject(path, " is not laid out like RadioML 2018.01A: ", error.what());
    }
}

radioml_file::~radioml_file()
{
    const std::scoped_lock lock(library_mutex);
    d_file.reset();
}

std::vector<int64_t> radioml_file::select(const row_selection& selection) const
{
    std::vector<int64_t> rows(size());
    std::iota(rows.begin(), rows.end(), 0);
    if (choose("split", selection.split, { "all", "train", "test" }) != 0) {
        // The whole file is split first, so a row's side does not depend on the
        // selection.
        random_stream(selection.split_seed, stream::split).shuffle(rows);
        const auto boundary = rows.begin() + size() * 3 / 4;
        if (selection.split == "train")
            rows.erase(boundary, rows.end());
        else
            rows.erase(rows.begin(), boundary);
        std::ranges::sort(rows);
    }
    const auto classes = radioml_profile().indices(selection.classes);
    const std::vector<float> snrs(selection.snr_labels.begin(),
                                  selection.snr_labels.end());
    std::erase_if(rows, [&](int64_t row) {
        return std::ranges::count(classes, d_labels[row]) == 0 ||
               (!snrs.empty() && std::ranges::count(snrs, d_snr_labels[row]) == 0);
    });
    require(!rows.empty(), d_path,
            " has no frames with the chosen classes, SNR labels and split");
    return rows;
}

void radioml_file::read(std::span<const int64_t> rows, gr_complex* out) const
{
    // Rows with small gaps between them are read in one call.
    constexpr int64_t most_gap = 4, most_run = 256;
    std::vector<float> run(most_run * 2 * length);
    for (size_t first = 0, last = 0; first < rows.size(); first = ++last) {
        interrupt_point();
        while (last + 1 < rows.size() && rows[last + 1] > rows[last] &&
               rows[last + 1] <= rows[last] + most_gap &&
               rows[last + 1] < rows[first] + most_run)
            ++last;
        require(rows[first] >= 0 && rows[last] < size(), d_path, " has only ", size(),
                " rows");
        try {
            const std::scoped_lock lock(library_mutex);
            const HighFive::SilenceHDF5 quiet;
            read_rows(d_file->x, rows[first], rows[last] - rows[first] + 1, run.data());
        } catch (const HighFive::Exception& error) {
            reject(d_path, ": cannot read X at row ", rows[first], ": ", error.what());
        }
        for (size_t i = first; i <= last; ++i, out += length) {
            const float* row = &run[(rows[i] - rows[first]) * 2 * length];
            if (!d_file->planar)
                std::copy_n(row, 2 * length, reals(out));
            else
                for (size_t n = 0; n < length; ++n)
                    out[n] = { row[n], row[length + n] };
        }
    }
}

sample_moments radioml_file::moments() const
{
    double sum = 0, squares = 0;
    std::vector<gr_complex> frames(rows_at_once * length);
    for (int64_t first = 0; first < size(); first += rows_at_once) {
        std::vector<int64_t> rows(std::min<int64_t>(rows_at_once, size() - first));
        std::iota(rows.begin(), rows.end(), first);
        read(rows, frames.data());
        const float* values = reals(frames.data());
        const size_t count = rows.size() * 2 * length;
#pragma omp simd reduction(+ : sum, squares)
        for (size_t i = 0; i < count; ++i) {
            sum += values[i];
            squares += static_cast<double>(values[i]) * values[i];
        }
    }
    const double count = static_cast<double>(size()) * 2 * length, mean = sum / count;
    const double deviation = std::sqrt(squares / count - mean * mean);
    require(std::isfinite(deviation) && deviation > 0, d_path,
            ": X is constant, or holds NaN or infinity");
    return { mean, deviation };
}

struct radioml_writer::handles {
    HighFive::File file;
    HighFive::DataSet x, y, z;
};

radioml_writer::radioml_writer(const std::string& path, int64_t rows)
{
    const std::scoped_lock lock(library_mutex);
    const HighFive::SilenceHDF5 quiet;
    const auto n = static_cast<size_t>(rows);
    HighFive::File file(path, HighFive::File::Truncate);
    file.createAttribute(synthetic_mark, std::string("made by gr-amc's radioml profile"));
    d_file = std::make_unique<handles>(handles{
        file,
        file.createDataSet<float>("X", HighFive::DataSpace(extents{ n, length, 2 })),
        file.createDataSet<int64_t>("Y", HighFive::DataSpace(extents{ n, class_count })),
        file.createDataSet<int64_t>("Z", HighFive::DataSpace(extents{ n, 1 })) });
}

radioml_writer::~radioml_writer()
{
    const std::scoped_lock lock(library_mutex);
    d_file.reset();
}

void radioml_writer::append(const gr_complex* frames,
                            std::span<const int> labels,
                            int snr_label)
{
    const size_t count = labels.size();
    std::vector<int64_t> one_hot(count * class_count), snrs(count, snr_label);
    for (size_t i = 0; i < count; ++i)
        one_hot.at(i * class_count + labels[i]) = 1;
    const std::scoped_lock lock(library_mutex);
    const HighFive::SilenceHDF5 quiet;
    require(d_file != nullptr, "the file is closed");
    d_file->x.select({ d_written, 0, 0 }, { count, length, 2 }).write_raw(reals(frames));
    d_file->y.select({ d_written, 0 }, { count, class_count }).write_raw(one_hot.data());
    d_file->z.select({ d_written, 0 }, { count, 1 }).write_raw(snrs.data());
    d_written += count;
}

void radioml_writer::close()
{
    const std::scoped_lock lock(library_mutex);
    if (d_file)
        d_file->file.flush();
    d_file.reset();
}

} // namespace gr::amc
