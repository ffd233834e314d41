// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/storage.h"

#include <map>

namespace gr::amc {

/*!
 * The files in a tar or zip archive, by name, but for hidden ones. Those that are stored
 * as they are get read in place, and compressed ones are unpacked into the scratch file.
 */
std::map<std::string, byte_range> archive_members(const byte_range& file);

} // namespace gr::amc
