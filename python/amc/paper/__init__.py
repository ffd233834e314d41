# SPDX-License-Identifier: GPL-3.0-or-later
"""Reruns the experiments of the Golden Ratio Search paper."""

from typing import Any

from ..files import require_free
from . import page
from .experiments import run_experiments
from .inputs import Data, prepare_models
from .inputs import Settings as Settings


def reproduce(settings: Settings, overwrite: bool = False) -> dict[str, Any]:
    """Writes the page, the CSV files and report.json, and returns the last."""
    data = Data(settings)
    settings.output.mkdir(parents=True, exist_ok=True)
    for name in page.FILES:
        require_free(settings.output / name, overwrite)
    subjects = prepare_models(settings, data)
    report = {
        "format_version": 1,
        "data": data.description,
        "synthetic": data.synthetic,
        "mean": data.mean,
        "deviation": data.deviation,
        "seed": settings.seed,
        "checkpoints": settings.checkpoints is not None,
        "device": next(iter(subjects.values())).model.device,
        **run_experiments(subjects, data, settings.seed),
    }
    return {**report, "page": str(page.write(settings.output, report))}
