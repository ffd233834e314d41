// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace gr::amc {

//! Which rows of a data set to use. An empty list allows every value.
struct row_selection {
    std::vector<std::string> classes;
    std::vector<double> snr_labels;
    std::string split = "all"; //!< "train" is a seeded 75 % of the file, "test" the rest
    uint64_t split_seed = 0;
};

struct sample_moments {
    double mean, deviation;
};

/*!
 * An HDF5 file in the layout of RadioML 2018.01A: frames in X, classes in Y and SNR
 * labels in Z. Only the labels are kept in memory.
 */
class radioml_file
{
public:
    explicit radioml_file(const std::string& path);
    ~radioml_file();

    int64_t size() const { return static_cast<int64_t>(d_labels.size()); }
    //! Indices into the labels of the radioml profile.
    const std::vector<int>& labels() const { return d_labels; }
    const std::vector<float>& snr_labels() const { return d_snr_labels; }
    //! True for files that radioml_writer made.
    bool synthetic() const { return d_synthetic; }

    //! The chosen rows, in rising order. Fails if there are none.
    std::vector<int64_t> select(const row_selection& selection) const;
    //! Reads the frames in `rows`. Rising order is the fastest.
    void read(std::span<const int64_t> rows, gr_complex* out) const;
    //! Over all of X, with I and Q as reals. It reads the whole file.
    sample_moments moments() const;

private:
    struct handles;
    std::string d_path;
    std::unique_ptr<handles> d_file;
    std::vector<int> d_labels;
    std::vector<float> d_snr_labels;
    bool d_synthetic = false;
};

//! Writes synthetic frames in the same layout.
class radioml_writer
{
public:
    radioml_writer(const std::string& path, int64_t rows);
    ~radioml_writer();

    void append(const gr_complex* frames, std::span<const int> labels, int snr_label);
    void close();

private:
    struct handles;
    std::unique_ptr<handles> d_file;
    size_t d_written = 0;
};

} // namespace gr::amc
