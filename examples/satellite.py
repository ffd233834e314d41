#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Classifies a BPSK satellite in an audio recording, and measures what it takes to fool that.

The model expects a centred signal at 8 samples a symbol, so stock blocks tune it first.
The defaults suit picsat_9k6.wav from github.com/daniestevez/satellite-recordings.
"""

import argparse
import sys
from fractions import Fraction
from typing import Any

from gnuradio import amc, analog, digital, filter, gr


def measure(path: str, carrier_hz: float = 12190, baud: int = 9600) -> dict[str, Any]:
    wav = amc.recording_source(path)
    rate = round(wav.sample_rate())
    taps = filter.firdes.low_pass(1, rate, 0.75 * baud, 0.2 * baud)
    centre = filter.freq_xlating_fir_filter_ccf(1, taps, carrier_hz, rate)
    level = analog.agc_cc(1e-2, 1, 1)
    track = digital.costas_loop_cc(0.01, 2)
    ratio = Fraction(8 * baud, rate)
    tuned = filter.rational_resampler_ccf(ratio.numerator, ratio.denominator)

    classifier = amc.classifier_sink("radioml", verbose=False)
    # BPSK is among the hardest classes to fool. A search spends only what it needs.
    perturbation = amc.perturbation("radioml", budget_db=-10)
    probe = amc.robustness_probe("radioml")
    flowgraph = gr.top_block()
    flowgraph.connect(wav, centre, level, track, tuned, classifier)
    flowgraph.connect(tuned, (probe, 0))
    flowgraph.connect(tuned, perturbation, (probe, 1))
    flowgraph.run()

    for block in (wav, classifier, perturbation, probe):
        if block.error():
            sys.exit(f"{block.name()}: {block.error()}")
    return {**probe.summary(), "counts": classifier.counts()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wav")
    parser.add_argument("--carrier-hz", type=float, default=12190)
    parser.add_argument("--baud", type=int, default=9600)
    args = parser.parse_args()
    result = measure(args.wav, args.carrier_hz, args.baud)
    for label, count in sorted(result["counts"].items(), key=lambda item: -item[1]):
        print(f"{label:<12}{count:>6} frames")
    if result["fooled"]:
        print(
            f"GRS changed {result['decisions_changed']:.0%} of the decisions, "
            f"at a median power of {result['median_psr_db']:.1f} dB"
        )
    else:
        print("GRS changed no decision")


if __name__ == "__main__":
    main()
