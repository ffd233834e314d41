# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures each cell of the paper's tables, by the paper's conventions."""

import sys
import time
from typing import Any

import numpy as np

from ..amc_python import Model, attack
from ..files import Frames
from ..intervals import Figure, mean_with_interval, share_with_interval
from ..progress import progress_bar
from .inputs import Data, Subject
from .published import BATCH, BUDGET, SNR_LABEL, TABLES, Cell

PRINTED = "GRS as printed"
_SEARCH = {"budget": BUDGET, "tol": 1e-4}
METHODS: dict[str, dict[str, Any]] = {
    "GRS": {"method": "grs", **_SEARCH},
    PRINTED: {"method": "grs", "norm": "l2", "as_published": True, **_SEARCH},
    "Bisection": {"method": "bisection", **_SEARCH},
    "FGSM": {"method": "fgsm", "budget": BUDGET},
    "PGD": {
        "method": "pgd",
        "budget": BUDGET,
        "steps": 10,
        "step_size": BUDGET,
        "as_published": True,
    },
    "CW": {"method": "cw", "norm": "l2", "budget_db": 0, "steps": 100, "constant": 1e-3},
}
_USE_TRUE_LABELS = ("GRS", PRINTED, "Bisection")  # the others attack the predicted label
FAR = 0.1  # from a checkpoint's stored accuracy


def _peak(frames: Frames) -> Any:
    return np.abs(frames.view(np.float32)).max(1).astype(float)


def _measure(
    model: Model, method: str, data: Data, snr_label: int, seed: int, bar: Any
) -> dict[str, Figure]:
    right, done, seconds, ratios = 0, 0, 0.0, []
    for frames, truth in data.batches(snr_label):
        labels = truth if method in _USE_TRUE_LABELS else None
        started = time.perf_counter()
        result = attack(model, frames, labels, seed=seed, first_frame=done, **METHODS[method])
        seconds += time.perf_counter() - started
        right += int(np.sum(result.best == truth))
        size, counted = (
            _peak(result.perturbation),
            ~np.isin(result.status, ("no_gradient", "invalid")),
        )
        if method == "CW":  # it has no budget to count a failure at
            counted &= result.status == "fooled"
        elif method != PRINTED:
            size[result.status == "held"] = BUDGET
        ratios.append(size[counted] / _peak(frames)[counted])
        done += len(frames)
        bar.update(len(frames))
    return {
        "accuracy": share_with_interval(right, done),
        "robustness": mean_with_interval(np.concatenate(ratios)),
        "seconds": {"value": seconds * BATCH / done, "low": None, "high": None, "frames": done},
    }


def _clean(subjects: dict[str, Subject], data: Data) -> tuple[list[Figure], list[str]]:
    rows, warnings = [], []
    for name, subject in subjects.items():
        right = sum(
            int(np.sum(subject.model.logits(x).argmax(1) == y)) for x, y in data.batches(SNR_LABEL)
        )
        figure, stored = share_with_interval(right, data.count(SNR_LABEL)), subject.stored_accuracy
        rows.append({"network": name, **figure, "stored": stored})
        if stored is not None and abs(figure["value"] - stored) > FAR:
            cause = (
                "the frames differ from those it learnt, in kind or in level"
                if figure["value"] < stored
                else "that score may be a mean over all SNRs"
            )
            warnings.append(
                f"{name} scores {figure['value']:.1%} clean, "
                f"far from the {stored:.1%} stored in its checkpoint: {cause}."
            )
            print(f"Warning: {warnings[-1]}", file=sys.stderr)
    return rows, warnings


def _with_printed(table: dict[Cell, float | None]) -> dict[Cell, float | None]:
    out: dict[Cell, float | None] = {}
    for cell, published in table.items():
        out[cell] = published
        if cell.method == "GRS":
            out[cell._replace(method=PRINTED)] = None
    return out


def run_experiments(subjects: dict[str, Subject], data: Data, seed: int) -> dict[str, Any]:
    """What the seed determines goes under `results`, and what it does not under `times`."""
    clean, warnings = _clean(subjects, data)
    tables = {name: _with_printed(table) for name, table in TABLES.items()}
    runs = dict.fromkeys(
        (c.network, c.method, c.snr_label) for table in tables.values() for c in table
    )
    measured = {}
    with progress_bar("attacking", sum(data.count(label) for *_, label in runs)) as bar:
        for network, method, label in runs:
            measured[network, method, label] = _measure(
                subjects[network].model, method, data, label, seed, bar
            )

    results: dict[str, list[Figure]] = {"clean": clean}
    times: dict[str, list[Figure]] = {}
    for name, table in tables.items():
        for cell, published in table.items():
            figure = measured[cell.network, cell.method, cell.snr_label][cell.measure]
            (times if cell.measure == "seconds" else results).setdefault(name, []).append(
                {**cell._asdict(), **figure, "paper": published}
            )
    return {"warnings": warnings, "results": results, "times": times}
