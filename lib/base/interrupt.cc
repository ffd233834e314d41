// SPDX-License-Identifier: GPL-3.0-or-later
#include "base/interrupt.h"

#include <utility>

namespace gr::amc {
namespace {
thread_local std::function<void()> current_check;
}

interrupt_scope::interrupt_scope(std::function<void()> check)
    : d_outer(std::exchange(current_check, std::move(check)))
{
}

interrupt_scope::~interrupt_scope() { current_check = std::move(d_outer); }

void interrupt_point()
{
    if (current_check)
        current_check();
}

} // namespace gr::amc
