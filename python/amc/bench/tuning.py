# SPDX-License-Identifier: GPL-3.0-or-later
"""The tuner before the default model, beside that model alone and beside stock blocks."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import blocks, filter, gr

from .. import amc_python as amc
from .subjects import Subjects
from .timing import Row, Timer, Work

SAMPLES = 1 << 24


def _capture(path: Path, spacing: int) -> Path:
    """QPSK about 1.3 / spacing wide, a fifth of the band from its middle, in noise."""
    random, count = np.random.default_rng(1), (1 << 21) // spacing * spacing
    impulses = np.zeros(count, complex)
    impulses[::spacing] = 1j ** random.integers(4, size=count // spacing)
    into = np.clip((abs(np.fft.fftfreq(count)) * spacing - 0.325) / 0.35, 0, 1)
    shaped = np.roll(np.fft.fft(impulses) * np.cos(np.pi / 2 * into), count // 5)
    noise = random.standard_normal(2 * count).view(complex) * 0.07 / np.sqrt(spacing)
    (np.fft.ifft(shaped) + noise).astype(np.complex64).tofile(path)
    return path


def _playing(path: Path, *makers: Any) -> Work:
    def run() -> None:
        flowgraph, source = gr.top_block(), blocks.file_source(8, str(path), True)
        flowgraph.connect(source, blocks.head(8, SAMPLES), *(make() for make in makers))
        flowgraph.run()

    return Work(run, SAMPLES / 1e6)


def beside_the_classifier(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    model = amc.Model("field", **subjects.options)
    sink = partial(amc.classifier_sink, model, verbose=False)
    for share, target in ((50, 0.5), (4, None), (1000, None)):
        spacing = round(1.3 * share)
        path = _capture(subjects.scratch / f"{spacing}.cf32", spacing)
        work, alone = f"tuner and classifier, 1/{share} of the band", partial(sink, tune=False)
        ours = _playing(path, sink)
        yield timer.compare(
            work, ours, "the classifier alone", _playing(path, alone), target, "MS/s"
        )
        if share == 50:
            taps = filter.firdes.low_pass(1, 1, 0.013, 0.006)
            stock = partial(filter.freq_xlating_fir_filter_ccf, 16, taps, 0.2, 1)
            peer = "a stock filter that is told the centre and the rate"
            yield timer.compare(work, ours, peer, _playing(path, stock, alone), None, "MS/s")
