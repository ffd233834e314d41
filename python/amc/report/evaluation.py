# SPDX-License-Identifier: GPL-3.0-or-later
"""Evaluates models, and writes the report."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..amc_python import OPTIONS, Model, Network, Recordings, attack, shipped_models
from ..files import require_free, to_json
from ..pages import write_all
from ..progress import progress_bar
from . import figures, page, samples
from .experiments import METHODS, Experiments
from .findings import conclude

AnyPath = str | os.PathLike[str]
DEFAULT_METHODS = ("minimal", "grs", "fgsm", "pgd", "universal")
CHANNEL = ("channel_snr_db", "max_delay", "max_offset", "fading")
FILES = ("report.html", "report.json", "report.csv")
FRAMES, MOST_FRAMES = 240, 20_000


def _take(options: dict[str, Any], table: str, only: Sequence[str] = ()) -> dict[str, Any]:
    defaults = {name: value for name, _, value, _ in OPTIONS[table] if name in only or not only}
    return {name: options.pop(name, value) for name, value in defaults.items()}


def _surrogate(model: Model, candidates: list[Model]) -> Model | None:
    fitting = (c for c in candidates if c.frame_length == model.frame_length)
    return next((c for c in fitting if not c.path.samefile(model.path)), None)


def _names(models: list[Model]) -> list[str]:
    stems = [model.path.stem for model in models]
    return [s if stems.count(s) == 1 else f"{s} ({i + 1})" for i, s in enumerate(stems)]


def evaluate(
    model: AnyPath | Sequence[AnyPath] = "",
    data: AnyPath | None = None,
    output: AnyPath | None = None,
    *,
    frames: int = FRAMES,
    budget_db: float = -20,
    methods: Sequence[str] = DEFAULT_METHODS,
    surrogate: AnyPath | None = None,
    overwrite: bool = False,
    progress: bool = True,
    **options: Any,
) -> dict[str, Any]:
    """Returns what `gr_amc evaluate` puts in report.json, and takes its options.

    `model` may be a list. With `output`, a folder, it also writes the page, JSON and CSV there.
    """
    started = time.monotonic()
    running, reading, selection = (_take(options, t) for t in ("model", "reading", "selection"))
    attacking, channel = (
        _take(options, "attack", ["norm", "seed"]),
        _take(options, "attack", CHANNEL),
    )
    if options:
        raise TypeError(f"unknown option {', '.join(options)}")
    if unknown := set(methods) - set(METHODS):
        raise ValueError(f"unknown method {', '.join(unknown)}: choose from {', '.join(METHODS)}")
    if not 1 <= frames <= MOST_FRAMES:
        raise ValueError(f"frames is {frames}: give 1 to {MOST_FRAMES:,}")
    if not -100 <= budget_db <= 0:
        raise ValueError(f"budget_db is {budget_db}: give -100 to 0")
    paths = [model] if isinstance(model, str | os.PathLike) else model
    models = [Model(path, **running) for path in paths]
    others = [Model(path, **running) for path in ([surrogate] if surrogate else shipped_models())]
    if surrogate and any(m.frame_length != others[0].frame_length for m in models):
        raise ValueError(f"the surrogate takes frames of another length, {others[0].frame_length}")
    recordings = Recordings(data, quiet=True, **reading) if data else None
    if output is not None:
        Path(output).mkdir(parents=True, exist_ok=True)
        inputs = [*(m.path for m in models), *map(Path, recordings.files if recordings else [])]
        for name in FILES:
            require_free(Path(output, name), overwrite, *inputs)

    results, facts = [], []
    for name, subject in zip(_names(models), models, strict=True):
        drawn = subject, frames, attacking["seed"]
        if recordings and data:
            origin = Path(data).resolve().name
            chosen = samples.recorded(subject, recordings, origin, *drawn[1:], **selection)
        else:
            chosen = samples.synthetic(*drawn, **selection)
        # With no frames, this only checks the options, before any long work.
        attack(
            subject, chosen.main.frames[:0], method="pgd", through="shared", **channel, **attacking
        )
        work = Experiments(subject, chosen.main, float(budget_db), channel=channel, **attacking)
        stand_in = _surrogate(subject, others if surrogate else [*models, *others])
        jobs = list(work.jobs(list(methods), chosen.by_snr, stand_in))
        with progress_bar(name, len(jobs), progress, unit="experiments") as bar:
            for run, arguments in jobs:
                run(*arguments)
                bar.update()
        found = conclude(figures.summarise(work, chosen), Network.load(subject.path))
        results.append({"name": name, "data": chosen.origin, "warnings": chosen.warnings, **found})
        facts.append(
            {
                "name": name,
                **page.describe_model(subject.path),
                "runs on": f"{subject.device}, {subject.executor}, {subject.precision}",
                "surrogate": stand_in.path.name if stand_in else "none",
            }
        )
    settings = {"frames": frames, "budget_db": budget_db, "methods": list(methods)}
    report = {
        "format_version": 1,
        "results": {"models": results},
        "about": {
            "models": facts,
            "data": {
                "source": results[0]["data"],
                "files": len(recordings.files) if recordings else None,
                "bytes": sum(map(os.path.getsize, recordings.files)) if recordings else None,
            },
            "settings": settings | attacking | channel | selection | (reading if data else {}),
            "versions": page.versions(),
        },
        "times": {"seconds": time.monotonic() - started},
    }
    if output is not None:
        written = page.contents(report, Path(output, "report.html"))
        write_all({Path(output, "report.json"): to_json(report), **written})
    return report
