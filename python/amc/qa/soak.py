# SPDX-License-Identifier: GPL-3.0-or-later
"""Watches the memory of two long flowgraphs, whose message ports nobody reads.

python -m qa.soak [--samples 1e10] [--frames 1e5] [--method grs], from python/amc.
"""

import argparse
import sys
import threading

import psutil
from gnuradio import amc, gr

WARM_UP, MOST_GROWTH = 0.1, 0.05


def monitoring(frames, **model):
    """The flowgraph, its blocks that can fail, and a count of the frames so far."""
    # The faster profile, with each class lasting for several of the tuner's windows.
    flowgraph, source = (
        gr.top_block(),
        amc.signal_source(profile="radioml", frames=frames, repeat=1000),
    )
    chain = [amc.channel(15), amc.tuner(), amc.classifier_sink(verbose=False, **model)]
    flowgraph.connect(source, *chain)
    return flowgraph, [source, *chain], lambda: source.nitems_written(0) // 1024


def attacking(frames, method, **model):
    flowgraph, source = gr.top_block(), amc.signal_source(frames=frames)
    channel, perturbation = amc.channel(15), amc.perturbation(method=method, **model)
    probe = amc.robustness_probe(interval=0, **model)
    flowgraph.connect(source, channel, (probe, 0))
    flowgraph.connect(channel, perturbation, (probe, 1))
    return flowgraph, [source, channel, perturbation, probe], lambda: probe.summary()["frames"]


def watch(flowgraph, blocks, count, frames):
    """Resident bytes once a tenth of the frames are through, and the most after that."""
    flowgraph.start()
    waiter, sizes = threading.Thread(target=flowgraph.wait), []
    waiter.start()
    while waiter.is_alive():
        if count() >= WARM_UP * frames:
            sizes.append(psutil.Process().memory_info().rss)
        waiter.join(0.05)
    errors = [block.error() for block in blocks if block.error()]
    if errors or count() != frames or len(sizes) < 5:
        raise AssertionError(f"{count()} of {frames} frames, {len(sizes)} readings: {errors}")
    return sizes[0], max(sizes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=float, default=1e10)
    parser.add_argument("--frames", type=float, default=1e5)
    parser.add_argument("--method", default="grs")
    parser.add_argument("--threads", type=int, default=0)
    args, grew = parser.parse_args(), False
    for build, frames, more in (
        (monitoring, -int(-args.samples // 1024), []),
        (attacking, int(args.frames), [args.method]),
    ):
        if frames:
            warm, most = watch(*build(frames, *more, threads=args.threads), frames)
            growth = most / warm - 1
            print(
                f"{build.__name__}: {frames} frames, {warm / 1e6:.1f} MB, then {growth:+.2%}",
                flush=True,
            )
            grew |= growth >= MOST_GROWTH
    return grew


if __name__ == "__main__":
    sys.exit(main())
