# SPDX-License-Identifier: GPL-3.0-or-later
"""Times two pieces of work in turns, so that a noisy machine treats them alike."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]


@dataclass
class Work:
    run: Callable[[], object]
    amount: float  # frames, or whatever the unit is, in one run


@dataclass
class Timer:
    rounds: int
    seconds: float

    def rate(self, work: Work, share: float = 1) -> float:
        # The other side's threads spin for a while before they sleep.
        time.sleep(min(0.25, self.seconds))
        started, runs = time.perf_counter(), 0
        while runs == 0 or time.perf_counter() - started < share * self.seconds:
            work.run()
            runs += 1
        return runs * work.amount / (time.perf_counter() - started)

    def fastest(self, choices: Iterable[Work]) -> Work:
        """A peer at its own best batch size."""
        return max(choices, key=lambda work: max(self.rate(work, 0.2) for _ in range(2)))

    def compare(
        self,
        work: str,
        ours: Work,
        peer: str,
        theirs: Work,
        target: float | None = None,
        unit: str = "frames/s",
    ) -> Row:
        ours.run()
        rates = [(self.rate(ours), self.rate(theirs)) for _ in range(self.rounds)]
        return summarise(work, peer, rates, target, unit)


def summarise(
    work: str,
    peer: str,
    rates: list[tuple[float, float]],
    target: float | None,
    unit: str = "frames/s",
) -> Row:
    """`rates` has ours and the peer's, for each round."""
    ratios = [a / b for a, b in rates]
    return {
        "work": work,
        "unit": unit,
        "rate": statistics.median(a for a, _ in rates),
        "peer": peer,
        "peer_rate": statistics.median(b for _, b in rates),
        "ratio": statistics.median(ratios),
        "low": min(ratios),
        "high": max(ratios),
        "target": target,
    }


def geometric_mean(work: str, rows: list[Row], target: float) -> Row:
    means = {
        key: statistics.geometric_mean(row[key] for row in rows) for key in ("ratio", "low", "high")
    }
    return {"work": work, "peer": rows[0]["peer"], "target": target, **means}
