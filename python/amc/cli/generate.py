# SPDX-License-Identifier: GPL-3.0-or-later
"""Write synthetic frames, as SigMF, as raw samples or in the layout of RadioML 2018.01A.

    gr_amc generate --classes QPSK --snr-db 20 --output qpsk.sigmf-meta
    gr_amc generate --per-class 100 --snr-labels 0 10 20 --output frames.hdf5

The classes take turns, frame by frame. With --snr-labels, and in an HDF5 file, there are
--per-class frames for each class and SNR label, sorted by class and then by label.
"""

import argparse
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from ..amc_python import RadioMLWriter, generate, profile_labels
from ..files import Frames, Labels, require_free, whole_file
from ..progress import progress_bar
from ..sample_writer import RAW_SUFFIXES, require_output, write_samples
from .arguments import add_options, add_overwrite, count, given

HDF5_SUFFIXES = (".hdf5", ".h5", ".hdf")
RADIOML_SNR_LABELS = range(-20, 31, 2)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", type=Path, required=True, help="SigMF, unless the name ends in .cf32 or .hdf5"
    )
    parser.add_argument(
        "--per-class", type=count, default=100, help="frames of each class (default: 100)"
    )
    parser.add_argument(
        "--snr-labels",
        type=int,
        nargs="+",
        help="several SNR labels; an HDF5 file otherwise has RadioML's 26",
    )
    add_overwrite(parser)
    add_options(parser, "signal")


def _parts(total: int, most: int) -> Iterator[int]:
    return (min(most, total - first) for first in range(0, total, most))


def _batches(
    args: argparse.Namespace, classes: list[str], snr_labels: list[int] | None
) -> Iterator[tuple[Frames, Labels, Any]]:
    """Frames, with their labels and their SNR label."""
    runs: list[dict[str, Any]] = [{"classes": classes}]
    if snr_labels:
        runs = [{"classes": [name], "snr_label": snr} for name in classes for snr in snr_labels]
    done = 0
    with progress_bar("generating", args.per_class * len(classes) * len(snr_labels or [0])) as bar:
        for own in runs:
            options = {**given(args, "signal"), **own}
            for part in _parts(args.per_class, max(1, 1024 // len(own["classes"]))):
                frames, labels = generate(per_class=part, first_frame=done, **options)
                yield frames, labels, options["snr_label"]
                done += len(frames)
                bar.update(len(frames))


def _write_samples(args: argparse.Namespace, classes: list[str]) -> tuple[Path, int]:
    if args.snr_labels and args.output.suffix.lower() in RAW_SUFFIXES:
        raise ValueError("a raw file has one SNR: give --snr-label or --snr-db")
    path = require_output(args.output, args.overwrite)
    names, length = profile_labels(args.profile), generate(args.profile, 0)[0].shape[1]
    description = {
        "core:description": f"Synthetic frames from seed {args.seed}",
        "amc:frame_length": length,
        "amc:synthetic": True,
    }
    with write_samples(args.output, description) as file:
        for frames, labels, snr_label in _batches(args, classes, args.snr_labels):
            noise = {"amc:snr_db": args.snr_db, "amc:snr_label": snr_label}
            for i, label in enumerate(labels.tolist()):
                file.annotate(
                    file.written + i * length, length, {"core:label": names[label], **noise}
                )
            file.write(frames)
    return path, file.written // length


def _write_hdf5(args: argparse.Namespace, classes: list[str]) -> tuple[Path, int]:
    if args.snr_db is not None or (args.snr_label or 0) % 1:
        raise ValueError("RadioML's layout holds whole SNR labels: give --snr-labels")
    require_free(args.output, args.overwrite)
    snr_labels = args.snr_labels or (
        list(RADIOML_SNR_LABELS) if args.snr_label is None else [int(args.snr_label)]
    )
    total = args.per_class * len(classes) * len(snr_labels)
    with whole_file(args.output) as path, closing(RadioMLWriter(path, total)) as file:
        for batch in _batches(args, classes, snr_labels):
            file.append(*batch)
    return args.output, total


def run(args: argparse.Namespace) -> dict[str, Any]:
    write = _write_hdf5 if args.output.suffix.lower() in HDF5_SUFFIXES else _write_samples
    classes = args.classes or profile_labels(args.profile)
    path, frames = write(args, classes)
    return {"output": str(path), "frames": frames, "classes": classes, "synthetic": True}


def show(result: dict[str, Any]) -> str:
    return f"wrote {result['frames']} synthetic frames to {result['output']}"
