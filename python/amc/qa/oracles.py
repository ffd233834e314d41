# SPDX-License-Identifier: GPL-3.0-or-later
"""Compares gr-amc with independent implementations, on the authors' checkpoints.

The tests call these on a few frames, and qa.full_checks on hundreds.
"""

import functools
import os
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np
import torch
from gnuradio import amc
from gnuradio.amc.reference import algorithm1, networks, to_complex, to_planar

from . import radioml_like

DATA = Path(os.environ["AMC_TEST_DATA"]) if os.environ.get("AMC_TEST_DATA") else None
CHECKPOINTS = DATA and DATA / "paper-checkpoints"
needs_data = unittest.skipIf(DATA is None, "AMC_TEST_DATA is not set")

SCALE = radioml_like.OVERALL_DEVIATION
BUDGETS = {"linf": 0.05, "l2": 2.0}  # in the checkpoints' standardised units
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
torch.backends.cudnn.allow_tf32 = False
_scratch = tempfile.TemporaryDirectory()


@functools.cache
def oracle_frames(per_class, snr_label=10, seed=1):
    planar, labels = radioml_like.frames(per_class, snr_label, seed)
    return to_complex(torch.from_numpy(planar)), labels


@functools.cache
def imported(name):
    path = Path(_scratch.name, f"{name}.safetensors")
    amc.import_checkpoint(networks.checkpoint_path(CHECKPOINTS, name), path)
    return path


@functools.cache
def pair(name):
    """Our model and the reference network."""
    return amc.Model(imported(name)), networks.load(CHECKPOINTS, name).to(DEVICE)


def standardised(frames):
    return (to_planar(frames) / SCALE).to(DEVICE)


def reference_logits(network, x):
    with torch.no_grad():
        return torch.cat([network(part) for part in x.split(64)]).cpu().numpy()


def compare_network(name, frames, labels):
    model, network = amc.Model(imported(name), precision="float32"), pair(name)[1]
    ours, theirs = model.logits(frames), reference_logits(network, standardised(frames))
    # Towards a wrong class: for the right one, float32 rounds the cross-entropy away.
    frames, wrong = frames[:32], (labels[:32] + 5) % 24
    x = standardised(frames).requires_grad_()
    loss = torch.nn.functional.cross_entropy(
        network(x), torch.tensor(wrong, device=DEVICE), reduction="sum"
    )
    gradient = to_complex(torch.autograd.grad(loss, x)[0]) / SCALE
    error = np.linalg.norm(model.gradient(frames, wrong) - gradient) / np.linalg.norm(gradient)
    return {
        "accuracy": np.mean(ours.argmax(1) == labels),
        "logit_error": np.abs(ours - theirs).max(),
        "same_decisions": np.mean(ours.argmax(1) == theirs.argmax(1)),
        "gradient_error": error,
    }


def compare_search(name, frames, labels, norm, tol=1e-4, precision="auto"):
    model, network = amc.Model(imported(name), precision=precision), pair(name)[1]
    x, y = standardised(frames), torch.tensor(labels, device=DEVICE)
    batch = 1024 if DEVICE == "cuda" else 16
    started = time.perf_counter()
    found = [
        algorithm1.search(network, *part, BUDGETS[norm], tol, norm).fooling_epsilon
        for part in zip(x.split(batch), y.split(batch), strict=True)
    ]
    printed = torch.cat(found).cpu().numpy() * SCALE
    middle = time.perf_counter()
    options = {"norm": norm, "budget": BUDGETS[norm] * SCALE, "tol": tol * SCALE}
    default = amc.attack(model, frames, labels, **options).size
    speed = (middle - started) / (time.perf_counter() - middle)
    exhaustive = amc.attack(model, frames, labels, exhaustive=True, **options).size
    both = np.isfinite(printed) & np.isfinite(default) & (default > 0)
    return {
        "printed_fooled": np.isfinite(printed).mean(),
        "default_fooled": np.isfinite(default).mean(),
        "size_ratio": default[both].mean() / printed[both].mean(),
        "exhaustive_agrees": np.isclose(exhaustive, printed, rtol=1e-5, atol=tol * SCALE).mean(),
        "speed_ratio": speed,
    }


def compare_descent(name, frames, labels):
    """Accuracy at the paper's settings, as (ours, CleverHans's) for each method."""
    from cleverhans.torch.attacks.fast_gradient_method import fast_gradient_method
    from cleverhans.torch.attacks.projected_gradient_descent import projected_gradient_descent

    model, network = pair(name)
    torch.manual_seed(0)
    budget = BUDGETS["linf"]
    theirs = {
        "fgsm": lambda x: fast_gradient_method(network, x, budget, np.inf),
        "pgd": lambda x: projected_gradient_descent(
            network, x, budget, budget, 10, np.inf, sanity_checks=False
        ),
    }
    out = {}
    for method, run in theirs.items():
        perturbed = torch.cat(
            [
                run(part).detach()
                for part in standardised(frames).split(512 if DEVICE == "cuda" else 16)
            ]
        )
        ours = amc.attack(
            model,
            frames,
            method=method,
            budget=budget * SCALE,
            step_size=budget * SCALE,
            as_published=True,
        )
        out[method] = (
            np.mean(ours.best == labels),
            np.mean(reference_logits(network, perturbed).argmax(1) == labels),
        )
    return out


def compare_cw(name, frames, steps=100, constant=1.0):
    """The median L2 norm after one round, as (ours, CleverHans's). A failure is infinite."""
    from cleverhans.torch.attacks.carlini_wagner_l2 import carlini_wagner_l2

    model, network = pair(name)
    # CleverHans's step grows with its box, so AM-SSB's large frames would handicap it.
    frames = frames[np.abs(frames).max(1) < 3 * SCALE]
    x = standardised(frames)
    perturbed = carlini_wagner_l2(
        network,
        x,
        24,
        clip_min=-3,
        clip_max=3,
        initial_const=constant,
        binary_search_steps=1,
        max_iterations=steps,
    ).detach()
    fooled = reference_logits(network, perturbed).argmax(1) != reference_logits(network, x).argmax(
        1
    )
    theirs = np.where(fooled, (perturbed - x).flatten(1).norm(dim=1).cpu().numpy() * SCALE, np.inf)
    ours = amc.attack(
        model,
        frames,
        method="cw",
        norm="l2",
        budget_db=0,
        rounds=1,
        steps=steps,
        constant=constant * SCALE**2,
    )
    return np.median(ours.size), np.median(theirs)


def accuracy_under_attack(model, frames, labels):
    """The share of frames that withstand both GRS and 100-step PGD at the paper's budget."""
    held = np.ones(len(frames), bool)
    for options in ({"method": "pgd", "steps": 100}, {"method": "grs"}):
        if held.any():
            result = amc.attack(
                model, frames[held], labels[held], budget=BUDGETS["linf"] * SCALE, **options
            )
            held[held] = result.best == labels[held]
    return held.mean()
