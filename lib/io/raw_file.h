// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <filesystem>
#include <string>

namespace gr::amc {

//! SigMF's name for the sample type that a raw file's name gives; empty if it gives none.
std::string named_sample_type(const std::filesystem::path& path);

} // namespace gr::amc
