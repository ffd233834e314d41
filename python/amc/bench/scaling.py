# SPDX-License-Identifier: GPL-3.0-or-later
"""Ten times the input, and two blocks at once."""

import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial

from gnuradio import blocks, gr

from .. import amc_python as amc
from .flowgraphs import streaming
from .subjects import Subjects
from .timing import Row, Timer, summarise

# A child's rusage would count its parent's memory too.
_WITH_PEAK = (
    "from gnuradio.amc.cli import main; main(); "
    "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
)


def _peak_megabytes(subjects: Subjects, count: int, *command: str) -> float:
    subjects.frames(count).tofile(path := subjects.scratch / "input.cf32")
    flags = [f"--{name}={value}" for name, value in subjects.options.items()]
    arguments = [sys.executable, "-c", _WITH_PEAK, *command, str(path), *flags]
    printed = subprocess.run(arguments, check=True, capture_output=True).stdout
    return int(printed.split()[-1]) * 1024e-6


def ten_times(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    model = subjects.model("radioml")
    for name, make, count in (
        ("classifier_sink", partial(amc.classifier_sink, model, verbose=False), 5000),
        ("perturbation", partial(amc.perturbation, model), 100),
    ):
        large, small = (streaming(subjects, make, n) for n in (10 * count, count))
        yield timer.compare(f"{name}, {10 * count:,} frames", large, "a tenth", small, 10 / 11)
    for command, count in (
        (["classify", "--model=radioml"], 10_000),
        (["attack", "--model=radioml", "--method=fgsm"], 2000),
    ):
        for n in (count, 10 * count):
            peak = _peak_megabytes(subjects, n, *command)
            yield {"work": f"gr_amc {command[0]}, {n:,} frames", "rate": peak, "unit": "MB"}


def _frames_read(subjects: Subjects, kinds: list[str], seconds: float) -> list[float]:
    """Each block has an endless source and a model of its own."""
    subjects.frames(512).tofile(path := subjects.scratch / "endless.cf32")
    flowgraph, made = gr.top_block(), []
    for kind in kinds:
        model = subjects.model("radioml")
        sink = kind == "classifier_sink"
        made.append(amc.classifier_sink(model, verbose=False) if sink else amc.perturbation(model))
        tail = [] if sink else [blocks.null_sink(8)]
        flowgraph.connect(blocks.file_source(8, str(path), True), made[-1], *tail)
    flowgraph.start()
    time.sleep(seconds)
    flowgraph.stop()
    flowgraph.wait()
    return [block.nitems_read(0) / 1024 for block in made]


def two_blocks(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    """Each should keep half of its speed."""
    kinds, seconds = ["classifier_sink", "perturbation"], 10 * timer.seconds
    rounds = [
        (
            _frames_read(subjects, kinds, seconds),
            [_frames_read(subjects, [kind], seconds)[0] for kind in kinds],
        )
        for _ in range(timer.rounds)
    ]
    for i, kind in enumerate(kinds):
        rates = [(both[i] / seconds, alone[i] / seconds) for both, alone in rounds]
        yield summarise(f"{kind}, beside the other", "itself alone", rates, 0.4)
