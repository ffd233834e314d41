// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/network.h"

namespace gr::amc {

constexpr auto default_model = "radioml";

//! Reads a shipped model by name, or a model file by path. Empty means the default.
network load_network(const std::string& model);

void save_network(const network& saved, const std::filesystem::path& path);

safetensors to_safetensors(const network& saved);
network from_safetensors(const safetensors& file);

std::vector<std::string> shipped_models();

} // namespace gr::amc
