// SPDX-License-Identifier: GPL-3.0-or-later
#include "metrics/tally.h"

#include "base/error.h"
#include "signal/dsp.h"

#include <nlohmann/json.hpp>

namespace gr::amc {
namespace {

using json = nlohmann::ordered_json;

double largest(const gr_complex* samples, size_t count)
{
    const float* values = reals(samples);
    float most = 0;
#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < 2 * count; ++i)
        most = std::max(most, std::abs(values[i]));
    return most;
}

json share(double part, int64_t whole)
{
    return whole > 0 ? json(part / static_cast<double>(whole)) : json();
}

json median_db(const std::map<int64_t, int64_t>& bins)
{
    int64_t total = 0;
    for (const auto& [bin, count] : bins)
        total += count;
    const auto ranked = [&](int64_t rank) {
        auto at = bins.begin();
        while ((rank -= at->second) >= 0)
            ++at;
        return static_cast<double>(at->first);
    };
    return total > 0 ? json((ranked((total - 1) / 2) + ranked(total / 2)) / 200) : json();
}

} // namespace

void observation::measure(std::span<const gr_complex> frame,
                          const gr_complex* perturbation,
                          std::optional<double> budget,
                          const std::string& norm)
{
    const double peak = largest(frame.data(), frame.size());
    psr_db =
        10 * std::log10(mean_power({ perturbation, frame.size() }) / mean_power(frame));
    peak_ratio = largest(perturbation, frame.size()) / peak;
    // An L2 budget counts as the sign step of the same power.
    const double spread =
        norm == "l2" ? std::sqrt(2.0 * static_cast<double>(frame.size())) : 1;
    budget_ratio = budget ? *budget / spread / peak : peak_ratio;
}

tally::tally(std::vector<std::string> labels) : d_labels(std::move(labels)) {}

void tally::add(const observation& seen)
{
    const int reference = seen.truth >= 0 ? seen.truth : seen.clean;
    const status verdict = seen.clean < 0 || seen.attacked < 0 ? status::invalid
                           : seen.clean != reference           ? status::already_wrong
                           : seen.attacked != reference        ? status::fooled
                           : seen.no_gradient                  ? status::no_gradient
                                                               : status::held;
    ++d_statuses[static_cast<size_t>(verdict)];
    if (verdict == status::invalid)
        return;
    ++d_valid;
    d_labelled += seen.truth >= 0 ? 1 : 0;
    const auto count = [&](stage& into, int decision) {
        into.right += seen.truth >= 0 && decision == seen.truth ? 1 : 0;
        into.changed += decision != seen.clean ? 1 : 0;
        if (decision >= 0)
            ++into.confusion[{ reference, decision }];
    };
    count(d_stages[0], seen.clean);
    count(d_stages[1], seen.attacked);
    if (seen.received) {
        ++d_received;
        count(d_stages[2], *seen.received);
        d_outlasted += verdict == status::fooled && *seen.received != reference ? 1 : 0;
    }
    if (std::isfinite(seen.psr_db))
        ++d_powers[std::llround(seen.psr_db * 100)];
    d_robustness += verdict == status::fooled ? seen.peak_ratio
                    : verdict == status::held ? seen.budget_ratio
                                              : 0;
}

void tally::add(const gr_complex* frames,
                const attack_result& result,
                const int* truths,
                const std::string& norm)
{
    for (size_t i = 0; i < result.status.size(); ++i)
        require(std::max({ result.clean[i], result.best[i],
                           truths != nullptr ? truths[i] : 0 }) < std::ssize(d_labels),
                "frame ", i, " has a class beyond the tally's ", d_labels.size());
    for (size_t i = 0; i < result.status.size(); ++i) {
        const size_t length = result.perturbation.size() / result.status.size();
        observation seen{ .truth = truths != nullptr ? truths[i] : -1,
                          .clean = result.clean[i],
                          .attacked = result.best[i],
                          .no_gradient = result.status[i] == status::no_gradient };
        seen.measure({ frames + i * length, length }, &result.perturbation[i * length],
                     result.budget[i], norm);
        add(seen);
    }
}

std::string tally::summary() const
{
    const auto frames_that = [&](status verdict) {
        return d_statuses[static_cast<size_t>(verdict)];
    };
    json out = { { "frames", d_valid + frames_that(status::invalid) },
                 { "labelled", d_labelled } };
    for (size_t i = 0; i < status_names.size(); ++i)
        out[status_names[i]] = d_statuses[i];

    const std::array<std::string, 3> names = { "clean", "attacked", "received" };
    json confusion;
    for (size_t i = 0; i < (d_received > 0 ? 3U : 2U); ++i) {
        if (d_labelled > 0)
            out[names[i] + "_accuracy"] =
                share(static_cast<double>(d_stages[i].right), d_labelled);
        std::vector rows(d_labels.size(), std::vector<int64_t>(d_labels.size()));
        for (const auto& [cell, count] : d_stages[i].confusion)
            rows.at(cell.first).at(cell.second) = count;
        confusion[names[i]] = rows;
    }
    out["decisions_changed"] = share(static_cast<double>(d_stages[1].changed), d_valid);
    if (d_received > 0) {
        out["received_decisions_changed"] =
            share(static_cast<double>(d_stages[2].changed), d_received);
        out["outlasted"] = d_outlasted;
    }
    out["median_psr_db"] = median_db(d_powers);
    out["average_robustness"] =
        share(d_robustness, d_valid - frames_that(status::no_gradient));
    out["labels"] = d_labels;
    out["confusion"] = confusion;
    return out.dump();
}

} // namespace gr::amc
