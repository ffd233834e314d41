# SPDX-License-Identifier: GPL-3.0-or-later
"""The frames that a model is evaluated on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..amc_python import Model, Recordings, held_out, match_labels, profile_labels, receive
from ..data import DataSet
from ..files import Frames, Labels

SNR_LABEL = 10
SWEPT_LABELS = (-4, 0, 2, 4, 6, 10, 20)
ADDED_SNRS = (-5, 0, 5, 10, 15, 20, 30)
MOST_SNRS = 13


@dataclass
class Sample:
    """Valid frames. Without true labels, the model's own clean decisions stand in."""

    frames: Frames
    labels: Labels
    labelled: bool


@dataclass
class Samples:
    main: Sample
    origin: str
    snr_axis: str
    by_snr: dict[float, Sample]
    warnings: list[str] = field(default_factory=list)


def _sample(model: Model, frames: Frames, truth: Labels | None) -> Sample:
    logits = model.logits(frames)
    kept = np.isfinite(logits).all(1)
    if truth is None:
        return Sample(frames[kept], logits[kept].argmax(1), labelled=False)
    kept &= truth >= 0
    return Sample(frames[kept], truth[kept], labelled=True)


def synthetic(model: Model, count: int, seed: int, **selection: Any) -> Samples:
    """The generator's classes that the model knows, at its length and level."""
    made = profile_labels(model.profile)
    matches = match_labels(made, model.labels)
    known = [name for name, match in zip(made, matches, strict=True) if match >= 0]
    classes = selection.get("classes") or known
    if not classes:
        raise ValueError(f"the generator makes none of the classes of {model.path}: give --data")
    wanted = selection.get("snr_labels") or [SNR_LABEL]

    def at(snr_label: float, count: int) -> Sample:
        frames, labels, names, _ = held_out(
            model.path, max(count, len(classes)), classes=classes, snr_labels=[snr_label], seed=seed
        )
        return _sample(model, frames, np.array(match_labels(names, model.labels))[labels])

    if len(wanted) > 1:
        raise ValueError("synthetic frames are attacked at one SNR: give one of --snr-labels")
    lacking = [name for i, name in enumerate(model.labels) if i not in matches]
    return Samples(
        at(wanted[0], count),
        f"synthetic frames at SNR label {wanted[0]:g}",
        "SNR label",
        {label: at(label, count) for label in SWEPT_LABELS},
        [f"the generator has no class {', '.join(lacking)}"] if lacking else [],
    )


def recorded(
    model: Model, recordings: Recordings, name: str, count: int, seed: int, **selection: Any
) -> Samples:
    """A random choice from all over the data: of its labelled frames, if it has any."""
    source = DataSet(recordings, model.labels, model.frame_length, **selection)
    random = np.random.default_rng(seed)
    # Enough to hold `count` frames of each SNR label, or of a few labelled stretches.
    pool = random.choice(source.count, min(source.count, 1000 * count), replace=False)
    truth = source.truth(pool)
    labelled = truth is not None and bool((truth >= 0).any())
    pool = pool[truth >= 0] if truth is not None and labelled else pool

    def read(rows: Labels) -> Sample:
        frames, truth = source.read(np.sort(rows[:count]))
        return _sample(model, frames, truth if labelled else None)

    main, warnings = read(pool), source.remarks()["warnings"]
    if len(main.frames) == 0:
        raise ValueError(f"the frames chosen from {name} are all NaN, infinite or zero")
    if invalid := min(count, len(pool)) - len(main.frames):
        warnings.append(f"{invalid} frames were NaN, infinite or all zero, and are left out")
    synthetic = all(entry["synthetic"] for entry in recordings)
    origin = f"{'synthetic ' * synthetic}{'tuned ' * source.is_tuned}frames of {name}"
    known = source.frames.describe(pool)
    for axis, snrs in ("SNR label", known["snr_label"]), ("SNR, dB", 2 * (known["snr_db"] // 2)):
        values = np.unique(snrs[np.isfinite(snrs)])
        if len(values) > 2:
            swept = {
                float(v): read(pool[snrs == v]) for v in values[:: -(-len(values) // MOST_SNRS)]
            }
            valid = {snr: sample for snr, sample in swept.items() if len(sample.frames)}
            return Samples(main, origin, axis, valid, warnings)
    noisy = {
        float(snr): Sample(
            receive(main.frames, through="shared", channel_snr_db=snr, max_delay=0, seed=seed),
            main.labels,
            labelled,
        )
        for snr in ADDED_SNRS
    }
    return Samples(main, origin, "Frame power over added noise, dB", noisy, warnings)
