# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads frames in chunks, and writes files that appear whole or not at all."""

import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .amc_python import RadioMLFile, profile_labels

Frames = NDArray[np.complex64]
Labels = NDArray[np.int64]
Chunk = tuple[Frames, Labels | None]

HDF5_SUFFIXES = (".hdf5", ".h5", ".hdf")
RAW_SUFFIXES = (".cf32", ".fc32", ".cfile", ".complex", ".raw", ".iq", ".bin", ".dat", "")


def is_hdf5(path: Path) -> bool:
    """True for a data set, false for raw samples, and an error for any other format."""
    suffix = path.suffix.lower()
    if suffix not in HDF5_SUFFIXES + RAW_SUFFIXES:
        raise ValueError(
            f"{path}: '{suffix}' files are not supported. Raw complex float32 samples go in "
            ".cf32 files, and RadioML data sets in .hdf5 files"
        )
    return suffix in HDF5_SUFFIXES


class RawRecording:
    """Complex float32 samples, as GNU Radio's file sink writes them."""

    def __init__(self, path: Path, frame_length: int, limit: int | None) -> None:
        with open(path, "rb") as file:
            size = file.seek(0, os.SEEK_END)
        self.path, self.frame_length = path, frame_length
        self.count, self.spare_bytes = divmod(size, 8 * frame_length)
        if self.count == 0:
            raise ValueError(
                f"{path} has {size // 8} samples, less than one frame of {frame_length}"
            )
        if limit is not None and limit < self.count:
            self.count, self.spare_bytes = limit, 0

    def chunks(self, size: int) -> Iterator[Chunk]:
        with open(self.path, "rb") as file:
            for first in range(0, self.count, size):
                samples = min(size, self.count - first) * self.frame_length
                yield np.fromfile(file, np.complex64, samples).reshape(-1, self.frame_length), None

    def tail(self) -> bytes:
        """What follows the last whole frame."""
        with open(self.path, "rb") as file:
            file.seek(8 * self.frame_length * self.count)
            return file.read(self.spare_bytes)


class DataSet:
    """Chosen rows of a RadioML file, labelled with a model's own class indices."""

    def __init__(
        self, file: RadioMLFile, labels: list[str], limit: int | None, **selection: Any
    ) -> None:
        self.file = file
        self.rows = file.select(**selection)
        if limit is not None and limit < len(self.rows):
            # The file is sorted by class, so its first rows would be no sample of it.
            random = np.random.default_rng(selection.get("split_seed") or 0)
            self.rows = np.sort(random.choice(self.rows, limit, replace=False))
        self.count = len(self.rows)
        names, truth = profile_labels("radioml"), file.labels[self.rows]
        if missing := [names[i] for i in np.unique(truth) if names[i] not in labels]:
            raise ValueError(
                f"the model has no class {', '.join(missing)}: choose others with --classes"
            )
        self.labels = np.array([labels.index(n) if n in labels else -1 for n in names])[truth]

    def chunks(self, size: int) -> Iterator[Chunk]:
        for first in range(0, self.count, size):
            part = slice(first, first + size)
            yield self.file.read(self.rows[part]), self.labels[part]

    def tail(self) -> bytes:
        return b""


def require_free(path: Path, overwrite: bool, *inputs: Path) -> None:
    """Fails unless writing `path` loses nothing that the user did not give up."""
    if not path.absolute().parent.is_dir():
        raise ValueError(f"cannot write {path}: its folder does not exist")
    if not path.exists():
        return
    if any(other.exists() and path.samefile(other) for other in inputs):
        raise ValueError(f"{path} is an input: give another name for the output")
    if not path.is_file():
        raise ValueError(f"{path} is not a regular file: give another name for the output")
    if not overwrite:
        raise ValueError(f"{path} exists: give another name, or --overwrite")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if all goes well."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(value: Any) -> str:
    """JSON in which infinite and undefined numbers are null."""
    return json.dumps(_finite(value), allow_nan=False)
