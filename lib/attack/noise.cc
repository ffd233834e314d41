// SPDX-License-Identifier: GPL-3.0-or-later
#include "attack/problem.h"

namespace gr::amc {

Tensor noise(const problem& task, const Tensor& lengths)
{
    const Tensor drawn = task.draw();
    return drawn * per_frame(lengths / length(drawn));
}

} // namespace gr::amc
