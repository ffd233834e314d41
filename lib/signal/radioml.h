// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/profile.h"

namespace gr::amc {

//! Frames that resemble RadioML 2018.01A, with its 24 classes in their true order.
const profile& radioml_profile();

} // namespace gr::amc
