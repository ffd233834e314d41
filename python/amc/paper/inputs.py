# SPDX-License-Identifier: GPL-3.0-or-later
"""The frames and the networks that the experiments run on."""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from ..amc_python import Model, Network, generate, profile_labels
from ..checkpoints import read_checkpoint
from ..data import DataSet, RadioMLFile
from ..files import Frames, Labels
from ..training import combine, is_trained, train
from .published import BAG, BATCH, BUDGET, RECIPES, SECOND_MEMBER, SNR_LABEL, SNR_LABELS

# An estimate of the real file's deviation, which the generator's scale follows.
SYNTHETIC_DEVIATION = 1.5
FRAME_LENGTH = 1024


@dataclass
class Settings:
    output: Path
    data: Path | None
    frames: int
    checkpoints: Path | None
    train_frames: int | None
    seed: int
    model_options: dict[str, Any]


class Data:
    """Test frames at each SNR label, standardised by one mean and one deviation."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._labels = profile_labels("radioml")
        self._sets: dict[int, DataSet] = {}
        self.mean, self.deviation = 0.0, SYNTHETIC_DEVIATION
        self.synthetic, self.description = True, "synthetic frames"
        if settings.data is None:
            return
        file = RadioMLFile(settings.data)
        if missing := sorted(set(SNR_LABELS) - set(file.snr_labels.tolist())):
            raise ValueError(f"{settings.data} has no frames at the paper's SNR labels {missing}")
        for label in SNR_LABELS:
            self._sets[label] = DataSet(
                file.recordings,
                self._labels,
                FRAME_LENGTH,
                settings.frames,
                snr_labels=[label],
                split="test",
                split_seed=settings.seed,
            )
        self.mean, self.deviation = file.moments()
        self.synthetic = file.synthetic
        self.description = f"the test split of {settings.data.name}" + (
            " (synthetic)" if file.synthetic else ""
        )

    def count(self, snr_label: int) -> int:
        return self._sets[snr_label].count if self._sets else self._settings.frames

    def _generated(self, snr_label: int) -> Iterator[tuple[Frames, Labels]]:
        total = self._settings.frames
        for first in range(0, total, BATCH):
            count = min(BATCH, total - first)
            frames, labels = generate(
                "radioml",
                -(-count // len(self._labels)),
                snr_label=snr_label,
                seed=self._settings.seed,
                first_frame=first,
            )
            yield frames[:count], labels[:count]

    def batches(self, snr_label: int) -> Iterator[tuple[Frames, Labels | None]]:
        chunks = self._sets[snr_label].chunks(BATCH) if self._sets else self._generated(snr_label)
        for frames, labels in chunks:
            yield ((frames - self.mean * (1 + 1j)) / self.deviation).astype(np.complex64), labels


@dataclass
class Subject:
    model: Model  # it takes standardised frames
    stored_accuracy: float | None


def _imported(folder: Path, data: Data, scratch: Path) -> dict[str, Path]:
    found = {path.stem: path for path in sorted(folder.rglob("*.pth"))}
    if missing := [f"{r.checkpoint}.pth" for r in RECIPES.values() if r.checkpoint not in found]:
        raise ValueError(f"{folder} lacks the checkpoints {', '.join(missing)}")
    paths = {}
    for name, recipe in RECIPES.items():
        network = read_checkpoint(found[recipe.checkpoint], recipe.network)
        network.standardise(data.mean, data.deviation)
        paths[name] = scratch / recipe.checkpoint
        network.save(paths[name])
    return paths


def _trained(settings: Settings, data: Data, shared: dict[str, Any]) -> dict[str, Path]:
    folder = settings.output / "models"
    folder.mkdir(exist_ok=True)
    paths = {name: folder / f"{recipe.checkpoint}.safetensors" for name, recipe in RECIPES.items()}
    budget, runs = BUDGET * data.deviation, {}
    for name, recipe in RECIPES.items():
        runs[paths[name]] = {
            **shared,
            "preset": "paper",
            "network": recipe.network,
            "adversarial": recipe.adversarial,
            "budget": budget,
            "step_size": budget,
            "frames": settings.train_frames,
            "seed": settings.seed + (name == SECOND_MEMBER),
        }

    print("No --checkpoints, so the networks are trained first. Timing them...", file=sys.stderr)
    seconds = 0.0
    for path, options in runs.items():
        if not is_trained(path):
            started = train(path, progress=False, time_limit=3, **options)
            seconds += (started["planned_frames"] - started["frames"]) / (
                started["frames_per_second"] or np.inf
            )
    print(
        f"Training will take about {timedelta(seconds=round(seconds))} (h:mm:ss) more. After an "
        "interruption the same command carries on; --train-frames shortens it.",
        file=sys.stderr,
    )
    for path, options in runs.items():
        if not is_trained(path):
            train(path, **options)
    return paths


def prepare_models(settings: Settings, data: Data) -> dict[str, Subject]:
    """The eleven rows of Table I."""
    shared = {
        "data": settings.data,
        "split_seed": settings.seed,
        "device": settings.model_options["device"],
        "threads": settings.model_options["threads"],
    }
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        paths = (
            _imported(settings.checkpoints, data, scratch)
            if settings.checkpoints
            else _trained(settings, data, shared)
        )
        paths[BAG] = scratch / "bag"
        combine(
            paths[BAG],
            [paths["RBLResNet"], paths.pop(SECOND_MEMBER)],
            snr_labels=[SNR_LABEL],
            seed=settings.seed,
            **shared,
        )
        subjects = {}
        for row, path in paths.items():
            network = Network.load(path)
            network.standardise(0, 1)
            network.level /= data.deviation
            network.save(scratch / "standardised")
            stored = network.notes.get("stored_accuracy")
            subjects[row] = Subject(
                Model(scratch / "standardised", **settings.model_options),
                float(stored) if stored else None,
            )
        return subjects
