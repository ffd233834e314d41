# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes files that appear whole or not at all."""

import json
import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

AnyPath = str | os.PathLike[str]
Frames = NDArray[np.complex64]
Labels = NDArray[np.int64]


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


def require_version(stored: Mapping[str, Any], version: int) -> None:
    if stored.get("format_version") != version:
        raise ValueError(
            f"it has format version {stored.get('format_version')}, and this gr-amc reads "
            f"version {version} only, so upgrade gr-amc"
        )


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Gives the file's name to the system's errors that lack one, as a full disk's does."""
    try:
        yield
    except OSError as error:
        if error.errno is None or error.filename is not None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


@contextmanager
def scratch_beside(path: Path, part: str = "") -> Iterator[Path]:
    """A name for a file that is gone afterwards."""
    partial = path.with_name(f"{path.name}{part}.{os.getpid()}.partial")
    try:
        with writing(path):
            yield partial
    finally:
        partial.unlink(missing_ok=True)


def remove_scratch(path: Path) -> None:
    """Removes what killed runs left of scratch_beside(path). Nobody else may be writing."""
    left = re.compile(re.escape(path.name) + r"(\.sigmf-(data|meta))?\.\d+\.partial")
    for other in path.absolute().parent.iterdir():
        if left.fullmatch(other.name):
            other.unlink()


def flush_to_disk(path: Path) -> None:
    with open(path, "rb") as file:
        os.fsync(file.fileno())


def publish(finished: Mapping[Path, Path]) -> None:
    """Gives finished files their names, the keys, in order. Old never stands beside new."""
    for partial in finished.values():
        flush_to_disk(partial)
    for path in list(finished)[:0:-1]:
        path.unlink(missing_ok=True)
    for path, partial in finished.items():
        partial.replace(path)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if all goes well."""
    with scratch_beside(path) as partial:
        yield partial
        publish({path: partial})


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(entry) for entry in value]
    if isinstance(value, np.generic | np.ndarray):
        return _finite(value.tolist())
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(value: Any) -> str:
    """JSON in which infinite and undefined numbers are null."""
    return json.dumps(_finite(value), allow_nan=False)
