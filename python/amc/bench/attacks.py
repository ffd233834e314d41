# SPDX-License-Identifier: GPL-3.0-or-later
"""The search beside the published algorithm, and the other attacks beside CleverHans."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

from ..amc_python import attack
from ..paper.published import BUDGET, TOL
from ..reference import algorithm1
from .subjects import PAPER_FLOAT, SCALE, Subjects
from .timing import Row, Timer, Work


def _compare(
    subjects: Subjects,
    timer: Timer,
    name: str,
    options: dict[str, Any],
    peer: str,
    run: Callable[..., Any],
    target: float,
) -> Row:
    """Neither side is given true labels, so neither can skip misread frames."""
    on_gpu = subjects.device != "cpu"
    module = subjects.module(name).to(subjects.device)

    def theirs(count: int) -> Work:
        x = (subjects.planar(name, count) / (SCALE if name == "radioml" else 1)).to(subjects.device)
        return Work(lambda: run(module, x).cpu(), count)

    # A few passes pick the peer's batch size, since a whole attack takes too long.
    def passes(count: int) -> Work:
        x = subjects.planar(name, count).to(subjects.device).requires_grad_()
        return Work(lambda: torch.autograd.grad(module(x).sum(), x)[0].cpu(), count)

    batch = 1024 if on_gpu else int(timer.fastest(map(passes, (4, 8, 16, 32, 64))).amount)
    count = 1024 if on_gpu else max(batch, 24)
    ours = Work(partial(attack, subjects.model(name), subjects.frames(count), **options), count)
    return timer.compare(f"{options['method']}, {name}", ours, peer, theirs(batch), target)


def _names(subjects: Subjects, paper: tuple[str, ...]) -> tuple[str, ...]:
    return ("radioml", *paper) if subjects.checkpoints else ("radioml",)


def search(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    def published(module: torch.nn.Module, x: torch.Tensor) -> torch.Tensor:
        return algorithm1.search(module, x, module(x).argmax(1), BUDGET, TOL, "linf").epsilon

    options = {"method": "grs", "budget": BUDGET * SCALE, "tol": TOL * SCALE}
    for name in _names(subjects, (*PAPER_FLOAT, "rblresnet")):
        target = 4 if name == "rblresnet" else 10 if subjects.device == "cpu" else 20
        yield _compare(
            subjects, timer, name, options, "the published search in PyTorch", published, target
        )
    if not subjects.checkpoints:
        yield {"work": "grs, the paper's networks", "skipped": "no --checkpoints"}


def beside_cleverhans(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    from cleverhans.torch.attacks.carlini_wagner_l2 import carlini_wagner_l2
    from cleverhans.torch.attacks.fast_gradient_method import fast_gradient_method
    from cleverhans.torch.attacks.projected_gradient_descent import projected_gradient_descent

    budget, target = BUDGET * SCALE, 3 if subjects.device == "cpu" else 5
    cases = [
        (
            {"method": "fgsm", "budget": budget},
            partial(fast_gradient_method, eps=BUDGET, norm=math.inf),
        ),
        (
            {"method": "pgd", "budget": budget, "steps": 10, "step_size": budget},
            partial(
                projected_gradient_descent,
                eps=BUDGET,
                eps_iter=BUDGET,
                nb_iter=10,
                norm=math.inf,
                sanity_checks=False,
            ),
        ),
        (
            {"method": "cw", "norm": "l2", "steps": 30, "rounds": 1},
            partial(
                carlini_wagner_l2,
                n_classes=24,
                clip_min=-20,
                clip_max=20,
                binary_search_steps=1,
                max_iterations=30,
            ),
        ),
    ]
    for options, run in cases:
        for name in _names(subjects, PAPER_FLOAT):
            yield _compare(subjects, timer, name, options, "CleverHans", run, target)
