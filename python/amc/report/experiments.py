# SPDX-License-Identifier: GPL-3.0-or-later
"""Attacks one model in every way that the report shows."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..amc_python import Model, attack, fit_universal, match_labels, receive
from ..files import Frames, Labels
from .samples import Sample

SEARCHES = ("minimal", "grs", "bisection", "cw")
METHODS = (*SEARCHES, "fgsm", "pgd", "universal")
NAMES = {"grs": "GRS", "cw": "CW", "fgsm": "FGSM", "pgd": "PGD"}
LEAST, TOGETHER = "minimal, L2", "all together"
NOISE, TRANSFER, UNIVERSAL = "noise", "transfer", "universal"
AWARE, UNPERTURBED = "channel-aware PGD", "unperturbed"
UNLIMITED_DB = 20
Powers = NDArray[np.float64]


@dataclass
class Found:
    """What a search found. A power is -inf for a misread frame, and inf for one that held."""

    power_db: Powers
    perturbation: Frames
    best: Labels
    no_gradient: NDArray[np.bool_]

    def within(self, power_db: float) -> Frames:
        return np.where((self.power_db <= power_db)[:, None], self.perturbation, 0)


@dataclass
class Outcome:
    clean: Labels
    searches: dict[str, Found] = field(default_factory=dict)
    # The decisions, by series and then by power or by SNR.
    direct: dict[str, dict[float, Labels]] = field(default_factory=dict)
    shared: dict[str, dict[float, Labels]] = field(default_factory=dict)
    separate: dict[str, dict[float, Labels]] = field(default_factory=dict)
    by_snr: dict[str, dict[float, Labels]] = field(default_factory=dict)
    uphill: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))


class Experiments:
    def __init__(
        self,
        model: Model,
        sample: Sample,
        budget_db: float,
        norm: str,
        seed: int,
        channel: dict[str, Any],
    ) -> None:
        self.model, self.frames, self.labels = model, sample.frames, sample.labels
        self.budget_db, self.norm, self.seed, self.channel = budget_db, norm, seed, channel
        self.powers = sorted({*map(float, range(-50, -4, 5)), budget_db})
        self.channel_powers = [budget_db + step for step in (-10, -5, 0, 5, 10)]
        self.outcome = Outcome(self.decide(self.frames))
        self._universal: dict[float, Frames] = {}

    def decide(self, frames: Frames) -> Labels:
        decisions: Labels = self.model.logits(frames).argmax(1)
        return decisions

    def attack(self, rows: Any = slice(None), **options: Any) -> Any:
        return attack(self.model, self.frames[rows], self.labels[rows], seed=self.seed, **options)

    def name(self, method: str, norm: str) -> str:
        return f"{NAMES.get(method, method)}, {'L2' if norm == 'l2' else 'L∞'}"

    def search(self, method: str, norm: str) -> None:
        """In widening budgets, since a search is only as fine as its budget is tight."""
        count = len(self.frames)
        found = Found(
            np.full(count, np.inf),
            np.zeros_like(self.frames),
            self.outcome.clean.copy(),
            np.zeros(count, bool),
        )
        widest = UNLIMITED_DB if (method, norm) == ("minimal", "l2") else self.powers[-1]
        for budget_db in sorted({self.budget_db, self.powers[-1], max(widest, self.budget_db)}):
            rows = np.flatnonzero(found.power_db == np.inf)
            result = self.attack(rows, method=method, norm=norm, budget_db=budget_db)
            with np.errstate(divide="ignore"):
                # In L∞ that is the power of the sign step, as for budgets.
                found.power_db[rows] = budget_db + 20 * np.log10(result.size / result.budget)
            found.perturbation[rows], found.best[rows] = result.perturbation, result.best
            found.no_gradient[rows] = result.status == "no_gradient"
        self.outcome.searches[self.name(method, norm)] = found
        self.outcome.direct[self.name(method, norm)] = {
            power: np.where(found.power_db <= power, found.best, self.outcome.clean)
            for power in self.powers
        }

    def descent(self, method: str) -> None:
        self.outcome.direct[self.name(method, self.norm)] = {
            power: self.attack(method=method, norm=self.norm, budget_db=power).best
            for power in self.powers
        }

    def noise(self) -> None:
        powers = sorted({*self.powers, *map(float, range(0, UNLIMITED_DB + 1, 5))})
        self.outcome.direct[NOISE] = {
            p: self.attack(method=NOISE, budget_db=p).best for p in powers
        }

    def _held_back(self, power: float) -> Frames:
        """Each half of the frames gets the pattern that was fitted on the other."""
        if power not in self._universal:
            halves = np.random.default_rng(self.seed).permutation(len(self.frames)) % 2 == 0
            out = self._universal[power] = np.zeros_like(self.frames)
            options = {"norm": "l2", "budget_db": power, "seed": self.seed}
            with tempfile.TemporaryDirectory() as folder:
                for half in (halves, ~halves):
                    path = Path(folder, "pattern.safetensors")
                    others = self.frames[~half], self.labels[~half]
                    fit_universal(self.model, *others, output=path, **options)
                    out[half] = attack(
                        self.model, self.frames[half], method=UNIVERSAL, pattern=path, **options
                    ).perturbation
        return self._universal[power]

    def universal(self, power: float) -> None:
        shifted = receive(self.frames, self._held_back(power), seed=self.seed)
        self.outcome.direct.setdefault(UNIVERSAL, {})[power] = self.decide(shifted)

    def transfer(self, surrogate: Model) -> None:
        labels = np.array(match_labels(self.model.labels, surrogate.labels))[self.labels]
        options = {"method": "pgd", "norm": "l2", "seed": self.seed}
        self.outcome.direct[TRANSFER] = {
            power: self.decide(
                self.frames
                + attack(surrogate, self.frames, labels, budget_db=power, **options).perturbation
            )
            for power in self.powers
        }

    def through(self, kind: str, power: float) -> None:
        link = {
            "through": kind,
            **self.channel,
            **({"max_delay": None} if kind != "shared" else {}),
        }
        sent = {
            UNPERTURBED: np.zeros_like(self.frames),
            NOISE: self.attack(method=NOISE, budget_db=power).perturbation,
            AWARE: self.attack(method="pgd", norm="l2", budget_db=power, **link).perturbation,
            **{name: found.within(power) for name, found in self.outcome.searches.items()},
        }
        if kind == "separate" and power in self._universal:
            sent[UNIVERSAL] = self._universal[power]
        for name, perturbation in sent.items():
            received = receive(self.frames, perturbation, seed=self.seed, **link)
            getattr(self.outcome, kind).setdefault(name, {})[power] = self.decide(received)

    def at_snr(self, snr: float, sample: Sample) -> None:
        for method, norm in ((NOISE, "l2"), ("grs", self.norm), ("pgd", self.norm)):
            options = {"method": method, "norm": norm, "budget_db": self.budget_db}
            result = attack(self.model, sample.frames, sample.labels, seed=self.seed, **options)
            self.outcome.by_snr.setdefault(UNPERTURBED, {})[snr] = result.clean
            name = NOISE if method == NOISE else self.name(method, norm)
            self.outcome.by_snr.setdefault(name, {})[snr] = result.best

    def follow_gradients(self) -> None:
        """A small step up an honest gradient lowers the margin more than the opposite step."""
        step = self.attack(method="fgsm", norm="l2", budget_db=-40).perturbation
        rows = np.flatnonzero(step.any(1))

        def margin(frames: Frames) -> Any:
            logits, own = self.model.logits(frames[rows]), (np.arange(len(rows)), self.labels[rows])
            kept, logits[own] = logits[own], -np.inf
            return kept - logits.max(1)

        self.outcome.uphill = margin(self.frames + step) < margin(self.frames - step)

    def jobs(
        self, methods: list[str], by_snr: dict[float, Sample], surrogate: Model | None
    ) -> Iterator[tuple[Callable[..., None], tuple[Any, ...]]]:
        searches = [(m, "l2" if m == "cw" else self.norm) for m in methods if m in SEARCHES]
        yield from ((self.search, s) for s in dict.fromkeys([("minimal", "l2"), *searches]))
        yield from ((self.descent, (m,)) for m in methods if m in ("fgsm", "pgd"))
        if UNIVERSAL in methods and len(self.frames) > 1:
            yield from ((self.universal, (power,)) for power in self.channel_powers)
        if surrogate:
            yield self.transfer, (surrogate,)
        yield from ((self.noise, ()), (self.follow_gradients, ()))
        for kind in ("shared", "separate"):
            yield from ((self.through, (kind, power)) for power in self.channel_powers)
        yield from ((self.at_snr, item) for item in by_snr.items())
