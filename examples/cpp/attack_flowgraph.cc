// SPDX-License-Identifier: GPL-3.0-or-later
//
// Attacks 48 synthetic frames in a flowgraph, and prints the probe's figures as JSON.
#include <gnuradio/amc/perturbation.h>
#include <gnuradio/amc/robustness_probe.h>
#include <gnuradio/amc/signal_source.h>
#include <gnuradio/top_block.h>

#include <iostream>

int main()
try {
    const gr::amc::model classifier("radioml");
    gr::amc::signal_options signals;
    signals.profile = classifier.profile();
    signals.snr_db = 20;

    const auto source = gr::amc::signal_source::make(signals, 48);
    const auto attack = gr::amc::perturbation::make(classifier);
    const auto probe = gr::amc::robustness_probe::make(classifier);
    const auto flowgraph = gr::make_top_block("attack");
    flowgraph->connect(source, 0, probe, 0);
    flowgraph->connect(source, 0, attack, 0);
    flowgraph->connect(attack, 0, probe, 1);
    flowgraph->run();

    std::cout << probe->summary() << "\n";
    return (source->error() + attack->error() + probe->error()).empty() ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
