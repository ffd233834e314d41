// SPDX-License-Identifier: GPL-3.0-or-later
#include "signal/profile.h"

#include "base/error.h"
#include "base/labels.h"
#include "signal/field/field.h"
#include "signal/radioml.h"

#include <array>
#include <cmath>

namespace gr::amc {

void noise_level::validate() const
{
    require(!(snr_db && snr_label), "give snr_db or snr_label, not both");
    require(snr_db.value_or(0) > -200, "snr_db is ", snr_db.value_or(0),
            ": it must be above -200");
    require(snr_label.value_or(0) > -100, "snr_label is ", snr_label.value_or(0),
            ": it must be above -100");
}

double noise_level::in_db() const
{
    return snr_label ? 2 * *snr_label + 0.8 : snr_db.value_or(INFINITY);
}

double profile::frame(int label,
                      const noise_level& noise,
                      uint64_t seed,
                      uint64_t index,
                      gr_complex* out) const
{
    random_stream random(seed, stream::frame, index);
    return make(labels.at(label), noise, /*received=*/false, random, out);
}

std::vector<int> profile::indices(const std::vector<std::string>& classes) const
{
    std::vector<int> out;
    for (const auto& label : classes.empty() ? labels : classes)
        out.push_back(choose_label("class", label, labels));
    return out;
}

const profile& find_profile(std::string_view name)
{
    const std::array all = { &field_profile(), &radioml_profile() };
    return *all[name.empty() ? 0
                             : choose("profile", std::string(name),
                                      { all[0]->name, all[1]->name })];
}

} // namespace gr::amc
