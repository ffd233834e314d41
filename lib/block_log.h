// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/logger.h>

namespace gr::amc {

//! GNU Radio 3.10.5's own wrapper cannot format a message under C++20.
inline spdlog::logger& log_of(const gr::logger_ptr& block_logger)
{
    return *block_logger->d_logger;
}

} // namespace gr::amc
