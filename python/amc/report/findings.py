# SPDX-License-Identifier: GPL-3.0-or-later
"""The evaluation's checks on itself, and its verdict in plain words."""

import math
from collections.abc import Iterator
from typing import Any

from ..amc_python import Network
from ..intervals import Figure
from ..verdict import CHANCE_ADVICE, is_near_chance
from .experiments import AWARE, NOISE, TOGETHER, UNLIMITED_DB, UNPERTURBED

Results = dict[str, Any]
FAR_DB = 3  # from the level that a model was trained on
SOME = 0.05  # of the attacked frames
HIDING = ("zero_gradients", "misleading_gradients", "control_wins", "unlimited_budget_fails")


def _checks(results: Results, network: Network) -> Iterator[tuple[str, str]]:
    seen, clean = results["evidence"], results["clean"]
    present = len(results["by_class"])
    classes = present if present > 1 else len(results["labels"])
    if results["labelled"] and is_near_chance(clean["value"], classes):
        yield (
            "near_chance",
            f"Clean accuracy is {clean['value']:.1%}, and guessing gives {1 / classes:.1%}. "
            + CHANCE_ADVICE,
        )
    off_db = 20 * math.log10(seen["level"] / network.level)
    if not network.ignores_level and abs(off_db) > FAR_DB:
        yield (
            "level",
            f"The frames are {abs(off_db):.0f} dB {'above' if off_db > 0 else 'below'} the level "
            "that the model was trained on, and it does not normalise them. Scale them, or give "
            "the model's true level when you export it.",
        )
    count = seen["attacked_frames"]
    many = max(min(2, count / 2), SOME * count)
    if seen["no_gradient"] > many:
        yield (
            "zero_gradients",
            f"The gradient is zero on {seen['no_gradient']} of {count} frames, so the attacks had "
            "nothing to follow there.",
        )
    if seen.get("steps", 0) >= 8 and seen["steps_uphill"] < 0.75 * seen["steps"]:
        yield (
            "misleading_gradients",
            f"A small step along the gradient did better than the opposite step on only "
            f"{seen['steps_uphill']} of {seen['steps']} frames, so the gradient misleads.",
        )
    for name, missed in seen.get("missed", {}).items():
        if missed > many:
            yield (
                "control_wins",
                f"{name.capitalize()} fooled {missed} of {count} frames that withstood every "
                "white-box attack of the same power.",
            )
    if seen.get("unbroken", 0) > many:
        yield (
            "unlimited_budget_fails",
            f"{seen['unbroken']} of {count} frames withstood a budget {UNLIMITED_DB} dB above the "
            "signal, which should always be enough.",
        )


def decibels(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return "–" if value is None or value < 0 else f"over {UNLIMITED_DB}"
    return f"{value:.1f}".replace("-", "−")


def percent(figure: Figure) -> str:
    return "{value:.1%} ({low:.1%} to {high:.1%})".format(**figure)


def at_budget(results: Results, table: str, series: str) -> Figure | None:
    wanted = series, results["budget_db"]
    return next((row for row in results[table] if (row["series"], row["x"]) == wanted), None)


def _sentences(results: Results) -> Iterator[str]:
    clean, attacked, labelled = results["clean"], results["attacked"], results["labelled"]
    measure = "accuracy" if labelled else "the share of decisions that stand"
    yield (
        f"It reads {percent(clean)} of {clean['frames']} clean frames correctly."
        if labelled
        else f"The {clean['frames']} frames lack labels, so this shows only whether decisions "
        "change."
    )
    if results["hides_gradients"]:
        yield "Its gradients hide its weaknesses, so no figure here shows that it is robust."
    if results["budget_db"] is None:
        yield f"With the perturbation that the probe saw, {measure} is {percent(attacked)}."
        if "received" in results:
            yield f"After the channel it is {percent(results['received'])}."
        return
    budget, noise = decibels(results["budget_db"]), at_budget(results, "by_power", NOISE)
    yield (
        f"With a perturbation at {budget} dB of the frame's power, {measure} is at most "
        f"{percent(attacked)}."
        + (f" Noise of that power leaves {percent(noise)}." if noise else "")
    )
    rows = [r for r in results["by_power"] if r["x"] == results["budget_db"]]
    strongest = min((r for r in rows if r["series"] != TOGETHER), key=lambda row: row["value"])
    if strongest["value"] < clean["value"]:
        yield f"The strongest attack ({strongest['series']}) leaves {percent(strongest)}."
    least, by_noise = (results[name]["value"] for name in ("least_power_db", "noise_power_db"))
    if least is not None and math.isfinite(least):
        gap = by_noise - least  # noise is tried in steps of 5 dB
        yield (
            f"A perturbation at {decibels(least)} dB is enough for half of the frames that it "
            f"{'read correctly' if labelled else 'decided on'}. Noise needs "
            + (f"{gap - 5:.0f} to {gap:.0f} dB more." if math.isfinite(gap) else "far more.")
        )
    for table, where in (
        ("shared_channel", "Through a channel"),
        ("separate_source", "From a separate, unsynchronised source"),
    ):
        rows = [r for r in results[table] if r["x"] == results["budget_db"]]
        worst = min(rows, key=lambda row: (row["value"], row["series"] != AWARE))
        if baseline := at_budget(results, table, UNPERTURBED):
            yield f"{where}, {budget} dB " + (
                f"takes {measure} from {percent(baseline)} to {percent(worst)}."
                if worst["value"] < baseline["value"]
                else f"leaves {measure} at {percent(worst)}."
            )


def conclude(results: Results, network: Network) -> Results:
    """The results, with their checks and verdict first."""
    checks = [{"check": name, "text": text} for name, text in _checks(results, network)]
    hides = any(check["check"] in HIDING for check in checks)
    results = {"checks": checks, "hides_gradients": hides, **results}
    kept = results["attacked"]["value"] / max(results["clean"]["value"], 1e-9)
    if checks:
        headline = "No conclusion: the evaluation failed its own checks"
    elif kept < 0.5:
        headline = "Easily fooled"
    elif kept < 0.9:
        headline = "Partly fooled"
    else:
        headline = "Withstood these attacks"
    if not checks and results["budget_db"] is not None:
        headline += f" at {decibels(results['budget_db'])} dB"
    return {"headline": headline, "verdict": list(_sentences(results)), **results}
