// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/recording.h"

#include "base/error.h"

#include <ctime>

namespace gr::amc {

int recording::label(const std::string& text)
{
    const int index = labels.try_emplace(text, labels.size()).first->second;
    require(labels.size() <= most_labels, "it has more than ", most_labels,
            " different labels");
    return index;
}

void recording::annotate(const annotation& added)
{
    annotation* const last = annotations.empty() ? nullptr : &annotations.back();
    if (last != nullptr && added.first - last->first == last->count &&
        same_truth(*last, added) && std::isnan(last->lower_edge) &&
        std::isnan(added.lower_edge))
        last->count += added.count;
    else
        annotations.push_back(added);
}

sample_reader joined(std::vector<std::pair<int64_t, sample_reader>> parts)
{
    std::vector<int64_t> starts = { 0 };
    for (const auto& [count, read] : parts)
        starts.push_back(starts.back() + count);
    return [starts, parts = std::move(parts)](int64_t first, std::span<gr_complex> out) {
        while (!out.empty()) {
            const auto part =
                std::ranges::upper_bound(starts, first) - starts.begin() - 1;
            const int64_t count = std::min(std::ssize(out), starts.at(part + 1) - first);
            parts[part].second(first - starts[part], out.first(count));
            out = out.subspan(count);
            first += count;
        }
    };
}

std::optional<std::pair<uint64_t, double>> parse_datetime(const std::string& datetime)
{
    std::tm parts{};
    const char* rest = strptime(datetime.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
    if (rest == nullptr)
        return {};
    double fraction = 0, place = 1;
    if (*rest == '.')
        for (++rest; *rest >= '0' && *rest <= '9'; ++rest)
            fraction += (*rest - '0') * (place /= 10);
    std::tm zone{};
    rest = strptime(rest, "%z", &zone);
    const std::time_t seconds = timegm(&parts) - zone.tm_gmtoff;
    if (rest == nullptr || *rest != '\0' || seconds < 0)
        return {};
    return std::pair(static_cast<uint64_t>(seconds), fraction);
}

} // namespace gr::amc
