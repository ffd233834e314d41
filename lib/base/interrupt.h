// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <functional>

namespace gr::amc {

/*!
 * While one of these lives, long computations on its thread call `check` every few
 * milliseconds. The check ends them by throwing: on a flowgraph's stop, or on Ctrl-C.
 */
class interrupt_scope
{
public:
    explicit interrupt_scope(std::function<void()> check);
    ~interrupt_scope();
    interrupt_scope(const interrupt_scope&) = delete;
    interrupt_scope& operator=(const interrupt_scope&) = delete;

private:
    std::function<void()> d_outer;
};

void interrupt_point();

} // namespace gr::amc
