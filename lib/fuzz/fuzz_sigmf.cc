// SPDX-License-Identifier: GPL-3.0-or-later
//
// SigMF metadata, beside samples that stay the same.
#include "reading.h"

void gr::amc::fuzz::test(std::string_view input)
{
    static const auto samples = as_file("input.sigmf-data", std::string(1024, '\x3e'));
    read_frames(as_file("input.sigmf-meta", input));
}
