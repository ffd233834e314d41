// SPDX-License-Identifier: GPL-3.0-or-later
//
// NumPy's array files, and pickles of arrays.
#include "reading.h"

void gr::amc::fuzz::test(std::string_view input)
{
    read_frames(as_file(input.starts_with('\x93') ? "input.npy" : "input.pkl", input));
}
