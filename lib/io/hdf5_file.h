// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace gr::amc {

//! Writes synthetic frames in the layout of RadioML 2018.01A.
class radioml_writer
{
public:
    //! If `written` is not 0, it carries on after that many rows of an unfinished file.
    radioml_writer(const std::string& path, int64_t rows, int64_t written = 0);
    ~radioml_writer();

    //! The rows reach the system at once, so they outlast a kill.
    void append(const gr_complex* frames, std::span<const int> labels, int snr_label);
    void close();

private:
    struct handles;
    std::unique_ptr<handles> d_file;
    std::string d_path;
    size_t d_written = 0;
};

} // namespace gr::amc
