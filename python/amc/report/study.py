# SPDX-License-Identifier: GPL-3.0-or-later
"""One model's evaluation, as shards that any process can run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ..amc_python import VERSIONS, Model, Recordings
from ..runs.ledger import Tally
from ..runs.runner import Shard
from ..runs.stamps import content_stamp, data_stamp, require_unchanged
from . import samples
from .experiments import TRANSFER, UNIVERSAL, Experiments, plan
from .outcome import as_tally

# The tables of options that an evaluation takes whole.
TABLES = ("model", "reading", "tuning", "selection")
Loader = Callable[[Path], Model]


def loader(running: dict[str, Any]) -> Loader:
    """Loads each model once, when it is first needed."""
    return cache(partial(Model, **running))


def open_data(data: Path | None, options: dict[str, dict[str, Any]]) -> Recordings | None:
    return Recordings(data, quiet=True, **options["reading"]) if data else None


def stamps(model: Path, surrogate: Path | None, recordings: Recordings | None) -> dict[str, Any]:
    return {
        "model": content_stamp(model),
        "surrogate": surrogate and content_stamp(surrogate),
        "data": recordings and data_stamp(recordings.files),
        "versions": VERSIONS,
    }


@dataclass
class Study:
    """Paths are absolute. `options` has those of TABLES, and the "attack"'s."""

    model: Path
    surrogate: Path | None
    data: Path | None
    frames: int
    options: dict[str, dict[str, Any]]
    stamps: dict[str, Any]

    def open(self) -> "Bench":
        return Bench(self, loader(self.options["model"]), open_data(self.data, self.options))


class Bench:
    """A study's model and frames."""

    def __init__(self, study: Study, load: Loader, recordings: Recordings | None) -> None:
        self._study, self._load, self._model = study, load, load(study.model)
        drawn = study.frames, study.options["attack"]["seed"]
        selection = study.options["selection"]
        if recordings and study.data:
            origin = study.data.resolve().name
            tuned = recordings.tuned(self._model, **study.options["tuning"])
            self.samples = samples.recorded(self._model, tuned, origin, *drawn, **selection)
        else:
            self.samples = samples.synthetic(self._model, *drawn, **selection)
        require_unchanged(study.stamps, stamps(study.model, study.surrogate, recordings))

    def shards(self, methods: Sequence[str], size: int) -> Iterator[Shard]:
        """Each has its first frame, the one after its last, and an experiment."""

        def cut(sample: samples.Sample, *experiment: Any) -> Iterator[Shard]:
            count = len(sample.frames)
            return ((at, min(at + size, count), *experiment) for at in range(0, count, size))

        main, attacking = self.samples.main, self._study.options["attack"]
        wanted = [*methods, *([TRANSFER] if self._study.surrogate else [])]
        for experiment in plan(wanted, attacking["norm"], attacking["budget_db"]):
            if experiment[0] != UNIVERSAL:
                yield from cut(main, *experiment)
            elif len(main.frames) > 1:  # one pattern serves all frames
                yield 0, len(main.frames), *experiment
        for snr, sample in self.samples.by_snr.items():
            yield from cut(sample, "at_snr", snr)

    def __call__(self, first: int, end: int, experiment: str, *arguments: Any) -> Tally:
        whole = self.samples.by_snr[arguments[0]] if experiment == "at_snr" else self.samples.main
        part = samples.Sample(whole.frames[first:end], whole.labels[first:end], whole.labelled)
        if experiment == TRANSFER and self._study.surrogate:
            arguments = (self._load(self._study.surrogate),)
        model = self._model
        work = Experiments(model, part, first, **self._study.options["attack"])
        found = dict(getattr(work, experiment)(*arguments))
        runs_on = np.array([f"{model.device}, {model.executor}, {model.precision}"])
        return as_tally({**found, ("frames", "runs_on", None): runs_on})
