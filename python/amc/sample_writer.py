# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes frames as SigMF, with what is known of them, or as raw samples."""

import json
import math
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from .amc_python import named_sample_type
from .files import Frames, publish, require_free, scratch_beside, whole_file

META, DATA, ARCHIVE = ".sigmf-meta", ".sigmf-data", ".sigmf"
RAW_SUFFIXES = (".cf32", ".fc32", ".cfile", ".complex", ".raw", ".iq", ".bin", ".dat")

Fields = dict[str, Any]


def _known(fields: Fields) -> Fields:
    """Without the values that are None, NaN or infinite, which SigMF cannot hold."""
    return {
        key: value
        for key, value in fields.items()
        if value is not None and (not isinstance(value, float) or math.isfinite(value))
    }


class SampleWriter:
    """Takes samples, annotations and captures in order. Raw output keeps only the first."""

    def __init__(self, data: IO[bytes], meta: IO[str] | None, description: Fields) -> None:
        self.written = 0
        self._data, self._meta = data, meta
        self._captures: list[Fields] = []
        self._open: tuple[int, int, Fields] | None = None  # an annotation that may go on
        self._separator = ""
        header = {
            "core:datatype": "cf32_le",
            "core:version": "1.2.5",
            "core:recorder": "gr-amc",
            "core:extensions": [{"name": "amc", "version": "1.0.0", "optional": True}],
            **_known(description),
        }
        self._put(f'{{"global": {json.dumps(header, indent=2)},\n"annotations": [')

    def _put(self, text: str) -> None:
        if self._meta:
            self._meta.write(text)

    def write(self, samples: Frames) -> None:
        self._data.write(samples.data)
        self.written += samples.size

    def annotate(self, first: int, count: int, fields: Fields) -> None:
        """Annotations that adjoin and say the same become one."""
        if self._meta is None:
            return
        fields = _known(fields)
        if self._open and self._open[2] == fields and self._open[0] + self._open[1] == first:
            self._open = (self._open[0], self._open[1] + count, fields)
            return
        self._close_annotation()
        self._open = (first, count, fields)

    def _close_annotation(self) -> None:
        if self._open:
            first, count, fields = self._open
            entry = {"core:sample_start": first, "core:sample_count": count, **fields}
            self._put(f"{self._separator}\n  {json.dumps(entry)}")
            self._separator = ","

    def capture(self, first: int, fields: Fields) -> None:
        self._captures.append({"core:sample_start": first, **_known(fields)})

    def finish(self) -> None:
        self._close_annotation()
        captures = json.dumps(self._captures or [{"core:sample_start": 0}], indent=2)
        self._put(f'\n],\n"captures": {captures}}}\n')


def output_files(path: Path) -> list[Path]:
    """The files that an output's name stands for. The last is the one to open."""
    suffix = path.suffix.lower()
    if suffix in RAW_SUFFIXES and (named := named_sample_type(path)) not in ("", "cf32"):
        raise ValueError(f"{path.name} would hold cf32, and be read as {named}: end it in .cf32")
    if suffix in (*RAW_SUFFIXES, ARCHIVE):
        return [path]
    if suffix not in (META, DATA, ""):
        raise ValueError(
            f"'{path.suffix}' files cannot be written: give a name that ends in {META}, "
            f"{ARCHIVE} or .cf32"
        )
    if not suffix and path.exists():
        raise ValueError(f"{path} exists and is not SigMF: give a name that ends in {META}")
    return [path if suffix == half else path.with_suffix(half) for half in (DATA, META)]


def require_output(path: Path, overwrite: bool, *inputs: Path) -> Path:
    """Fails unless the output may be written. Returns the name to open it by."""
    files = output_files(path)
    for file in files:
        require_free(file, overwrite, *inputs)
    return files[-1]


def _mark_as_frames(path: Path, data: Path, length: int) -> None:
    """A raw file has no room to say that it must not be tuned, so a hidden one beside it does.

    That holds the samples' size and start, and so lapses if they are replaced.
    """
    with open(data, "rb") as samples, whole_file(path.with_name(f".{path.name}.frames")) as mark:
        mark.write_bytes(f"1 {length} {data.stat().st_size}\n".encode() + samples.read(256))


@contextmanager
def write_samples(
    path: Path, description: Fields, samples: Path | None = None, for_tuning_model: bool = False
) -> Iterator[SampleWriter]:
    """Writes the format that the suffix names. `description` goes into SigMF's global object.

    `samples` is a file beside it that has them all already, and is used up.
    """
    files, is_raw = output_files(path), path.suffix.lower() in RAW_SUFFIXES
    with scratch_beside(files[-1], DATA) as own, scratch_beside(files[-1], META) as meta:
        data = samples or own
        with ExitStack() as opened:
            writer = SampleWriter(
                opened.enter_context(open(data, "ab" if samples else "wb")),
                None if is_raw else opened.enter_context(open(meta, "w", encoding="utf-8")),
                description,
            )
            yield writer
            writer.finish()
        if is_raw and for_tuning_model:
            _mark_as_frames(path, data, description["amc:frame_length"])
        if path.suffix.lower() != ARCHIVE:
            publish(dict(zip(files, (data, meta), strict=False)))
            return
        with whole_file(path) as packed, tarfile.open(packed, "w") as archive:
            archive.add(data, f"{path.stem}/{path.stem}{DATA}")
            archive.add(meta, f"{path.stem}/{path.stem}{META}")
        data.unlink()
