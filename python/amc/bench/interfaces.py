# SPDX-License-Identifier: GPL-3.0-or-later
"""Each feature through each interface, on one frame and on many."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from gnuradio import blocks, gr

from .. import amc_python as amc
from .classifying import GR_AMC
from .flowgraphs import streaming
from .subjects import Subjects
from .timing import Row, Timer, Work

LARGE = {
    "classify": 100_000,
    "generate": 100_000,
    "noise": 20_000,
    "fgsm": 10_000,
    "pgd": 2000,
    "grs": 1000,
    "bisection": 1000,
    "cw": 48,
    "minimal": 96,
    "universal": 20_000,
}


def _command(*arguments: Any) -> Any:
    return partial(subprocess.run, [*GR_AMC, *map(str, arguments)], check=True, capture_output=True)


def _file(subjects: Subjects, count: int) -> Any:
    path = subjects.scratch / "input.cf32"
    subjects.frames(count).tofile(path)
    return path


def start_up(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    ours = Work(_command("classify", _file(subjects, 10)), 1)
    theirs = Work(partial(subprocess.run, [sys.executable, "-c", "import torch"], check=True), 1)
    row = timer.compare(
        "gr_amc classify, 10 frames", ours, "python -c 'import torch'", theirs, unit="runs/s"
    )
    yield {**row, "target": 1 / (1 + 0.5 * row["peer_rate"])}  # half a second more


def _run_source(count: int) -> None:
    flowgraph = gr.top_block()
    flowgraph.connect(
        amc.signal_source(profile="radioml", frames=count, snr_label=10), blocks.null_sink(8)
    )
    flowgraph.run()


def _interfaces(subjects: Subjects, feature: str, count: int) -> dict[str, Any]:
    if feature == "generate":
        many = {"per_class": count // 24} if count > 1 else {"per_class": 1, "classes": "QPSK"}
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in many.items()]
        return {
            "Python": partial(amc.generate, "radioml", snr_label=10, **many),
            "block": partial(_run_source, count),
            "command": _command(
                "generate",
                "--profile=radioml",
                "--snr-label=10",
                "--overwrite",
                "--output",
                subjects.scratch / "made.cf32",
                *flags,
            ),
        }
    model, frames = subjects.model("radioml"), subjects.frames(count)
    flags = [
        str(_file(subjects, count)),
        "--model=radioml",
        *(f"--{name}={value}" for name, value in subjects.options.items()),
    ]
    if feature == "classify":
        return {
            "Python": partial(model.logits, frames),
            "block": streaming(
                subjects, partial(amc.classifier_sink, model, verbose=False), count
            ).run,
            "command": _command("classify", *flags),
        }
    return {
        "Python": partial(amc.attack, model, frames, method=feature),
        "block": streaming(subjects, partial(amc.perturbation, model, feature), count).run,
        "command": _command("attack", f"--method={feature}", *flags),
    }


def each_feature(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    """A block's time includes its flowgraph's start and end, and a command's its start-up."""
    for feature, large in LARGE.items():
        for count in (1, large):
            for interface, run in _interfaces(subjects, feature, count).items():
                rate = timer.rate(Work(run, count), 0.2)
                work = f"{feature}, {interface}, {count:,} frame{'s' * (count > 1)}"
                yield (
                    {"work": work, "rate": 1e3 / rate, "unit": "ms"}
                    if count == 1
                    else {"work": work, "rate": rate, "unit": "frames/s"}
                )
