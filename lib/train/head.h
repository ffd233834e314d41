// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/network.h"

namespace gr::amc {

/*!
 * Gives a network other classes, each of whose logits is a weighted sum of the old ones.
 * That goes into its last dense layer, or into a new one if it ends in something else.
 *
 * \param shares a row for each of `labels`, with a weight for each old class
 */
void replace_classes(network& net,
                     const std::vector<std::string>& labels,
                     const std::vector<std::vector<double>>& shares);

} // namespace gr::amc
