# SPDX-License-Identifier: GPL-3.0-or-later
"""Write synthetic frames, as raw samples or in the layout of RadioML 2018.01A.

    gr_amc generate --classes QPSK --snr-db 20 --output qpsk.cf32
    gr_amc generate --per-class 100 --snr-labels 0 10 20 --output frames.hdf5

In a raw file the classes take turns, frame by frame. An HDF5 file has --per-class frames
for each class and SNR label, sorted by class and then by label.
"""

import argparse
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from ..amc_python import RadioMLWriter, generate, profile_labels
from ..files import is_hdf5, require_free, whole_file
from ..progress import progress_bar
from .arguments import add_options, add_overwrite, count, given

RADIOML_SNR_LABELS = range(-20, 31, 2)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, required=True, help="a .cf32 or .hdf5 file")
    parser.add_argument(
        "--per-class", type=count, default=100, help="frames of each class (default: 100)"
    )
    parser.add_argument(
        "--snr-labels", type=int, nargs="+", help="HDF5: the SNR labels; otherwise RadioML's 26"
    )
    add_overwrite(parser)
    add_options(parser, "signal")


def _parts(total: int, most: int) -> Iterator[int]:
    return (min(most, total - first) for first in range(0, total, most))


def _write_raw(path: Path, args: argparse.Namespace, classes: list[str]) -> int:
    if args.snr_labels:
        raise ValueError("a raw file has one SNR: give --snr-label or --snr-db")
    done = 0
    with open(path, "wb") as file, progress_bar("generating", args.per_class * len(classes)) as bar:
        for part in _parts(args.per_class, max(1, 1024 // len(classes))):
            frames, _ = generate(per_class=part, first_frame=done, **given(args, "signal"))
            file.write(frames)
            done += len(frames)
            bar.update(len(frames))
    return done


def _write_hdf5(path: Path, args: argparse.Namespace, classes: list[str]) -> int:
    if args.snr_db is not None or (args.snr_label or 0) % 1:
        raise ValueError("RadioML's layout holds whole SNR labels: give --snr-labels")
    snr_labels = args.snr_labels or (
        RADIOML_SNR_LABELS if args.snr_label is None else [int(args.snr_label)]
    )
    total, done = args.per_class * len(classes) * len(snr_labels), 0
    with closing(RadioMLWriter(path, total)) as file, progress_bar("generating", total) as bar:
        for name in classes:
            for snr_label in snr_labels:
                options = {**given(args, "signal"), "classes": [name], "snr_label": snr_label}
                for part in _parts(args.per_class, 1024):
                    file.append(*generate(per_class=part, first_frame=done, **options), snr_label)
                    done += part
                    bar.update(part)
    return done


def run(args: argparse.Namespace) -> dict[str, Any]:
    write = _write_hdf5 if is_hdf5(args.output) else _write_raw
    require_free(args.output, args.overwrite)
    classes = args.classes or profile_labels(args.profile)
    with whole_file(args.output) as path:
        frames = write(path, args, classes)
    return {"output": str(args.output), "frames": frames, "classes": classes, "synthetic": True}


def show(result: dict[str, Any]) -> str:
    return f"wrote {result['frames']} synthetic frames to {result['output']}"
