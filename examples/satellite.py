#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Classifies the signal in a recording, and measures what it takes to fool that.

Try picsat_9k6.wav from github.com/daniestevez/satellite-recordings.
"""

import argparse
import sys
from typing import Any

from gnuradio import amc, gr


def measure(path: str, budget_db: float = -10) -> dict[str, Any]:
    recording, tuner = amc.recording_source(path), amc.tuner()
    classifier = amc.classifier_sink(verbose=False)
    # BPSK is among the hardest classes to fool. A search spends only what it needs.
    perturbation = amc.perturbation(method="minimal", budget_db=budget_db)
    probe = amc.robustness_probe()
    flowgraph = gr.top_block()
    flowgraph.connect(recording, tuner, classifier)
    flowgraph.connect(tuner, (probe, 0))
    flowgraph.connect(tuner, perturbation, (probe, 1))
    flowgraph.run()

    for block in (recording, tuner, classifier, perturbation, probe):
        if block.error():
            sys.exit(f"{block.name()}: {block.error()}")
    return {**probe.summary(), "counts": classifier.counts()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording")
    parser.add_argument("--budget-db", type=float, default=-10)
    args = parser.parse_args()
    result = measure(args.recording, args.budget_db)
    for label, count in sorted(result["counts"].items(), key=lambda item: -item[1]):
        print(f"{label:<12}{count:>6} frames")
    if result["fooled"]:
        print(
            f"The search changed {result['decisions_changed']:.0%} of the decisions, "
            f"at a median power of {result['median_psr_db']:.1f} dB"
        )
    else:
        print("The search changed no decision")


if __name__ == "__main__":
    main()
