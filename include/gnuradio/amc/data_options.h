// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gr::amc {

//! What a file may leave unsaid. docs/recordings.md explains each option.
struct read_options {
    std::string sample_type;
    std::optional<int> channel;
    bool partial = false;
    std::string samples_key, label_key, label_file;
    std::string labels_from = "auto";
    std::vector<std::string> label_map; //!< each is FROM=TO
};

//! Which part of the data to use. An empty list allows every value.
struct selection {
    std::vector<std::string> classes;
    std::vector<double> snr_labels;
    std::string split = "all"; //!< "train" is a seeded 75 %, and "test" the rest
    uint64_t split_seed = 0;
};

} // namespace gr::amc
