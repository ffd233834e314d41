# SPDX-License-Identifier: GPL-3.0-or-later
"""Compares the minimal attack with Adversarial Library, on the authors' checkpoints."""

import importlib.util
import re
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from gnuradio import amc

from .oracles import BUDGETS, DEVICE, SCALE, pair, reference_logits, standardised


def _unboxed(module, function):
    """One of its attacks, without the [0, 1] box of images and without its plotting."""
    root = Path(importlib.util.find_spec("adv_lib").origin).parent
    source = (root / "attacks" / f"{module}.py").read_text("utf-8")
    source = re.sub(r"\.clamp_\(min=0,\s*max=1\)|if inputs\.min\(\) < 0 .*", "", source)
    with mock.patch.dict(sys.modules, {"adv_lib.utils.visdom_logger": mock.Mock()}):
        exec(source, names := {})
    return names[function]


def _run(attack, name, frames, labels, **options):
    """Each frame's perturbation, and whether it fools."""
    network, x = pair(name)[1].requires_grad_(False), standardised(frames)
    y = torch.tensor(labels, device=DEVICE)
    parts = zip(x.split(16), y.split(16), strict=True)
    perturbed = torch.cat([attack(network, *part, **options).detach() for part in parts])
    return (perturbed - x).cpu().numpy(), reference_logits(network, perturbed).argmax(1) != labels


def compare_ddn(name, frames, labels):
    """In dB, on the frames that are read correctly. Times are those of the processor."""
    right = pair(name)[0].logits(frames).argmax(1) == labels
    frames, labels, started = frames[right], labels[right], time.process_time()
    ddn = _unboxed("decoupled_direction_norm", "ddn")
    added, fools = _run(ddn, name, frames, labels, steps=1000, levels=None)
    theirs = np.where(fools, np.sqrt(np.sum(added**2, (1, 2))) * SCALE, np.inf)
    middle = time.process_time()
    ours = amc.attack(pair(name)[0], frames, labels, method="minimal", norm="l2", budget_db=-5).size
    return {
        "frames": len(frames),
        "median_over_ddn_db": np.median(20 * np.log10(ours / theirs)),
        "time_share": (time.process_time() - middle) / (middle - started),
        "theirs": theirs.tolist(),
    }


def compare_apgd(name, frames, labels):
    """Accuracy at the paper's budget, as (ours, APGD's)."""
    torch.manual_seed(0)
    options = {"eps": BUDGETS["linf"], "norm": float("inf"), "loss_function": "ce"}
    _, fools = _run(_unboxed("auto_pgd", "apgd"), name, frames, labels, **options)
    ours = amc.attack(
        pair(name)[0], frames, labels, method="minimal", budget=BUDGETS["linf"] * SCALE
    )
    return np.mean(ours.best == labels), np.mean(~fools)


def below_grs(name, frames, labels):
    """The median L2 norm under the Golden Ratio Search's, in dB."""
    grs, least = (
        amc.attack(pair(name)[0], frames, labels, method=method, norm="l2", budget_db=-5).size
        for method in ("grs", "minimal")
    )
    assert (least <= grs).all()
    return 20 * np.log10(np.median(grs[grs > 0]) / np.median(least[grs > 0]))
