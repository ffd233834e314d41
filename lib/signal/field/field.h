// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal/profile.h"
#include "signal/tuner/frames.h"

namespace gr::amc {

//! Textbook signals as cheap receivers record them, and as the tuner then delivers them.
const profile& field_profile();

namespace field {

//! The tuner's frames of one capture, without those that miss the signal.
tuned_frames tuned_capture(const std::string& label,
                           double length,
                           double snr_db,
                           random_stream& random);

} // namespace field
} // namespace gr::amc
