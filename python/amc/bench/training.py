# SPDX-License-Identifier: GPL-3.0-or-later
"""Training on freshly generated frames, beside a plain PyTorch loop on frames in memory."""

from collections.abc import Iterator
from functools import partial

import torch

from ..reference.modules import Small
from ..training import train
from .subjects import Subjects
from .timing import Row, Timer, Work


def small_network(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    batch, steps = (256, 12) if subjects.device == "cpu" else (2048, 100)
    module = Small().to(subjects.device)
    optimiser = torch.optim.AdamW(module.parameters())
    x = subjects.planar("radioml", batch).to(subjects.device)
    labels = torch.arange(batch, device=subjects.device) % 24

    def plain_loop() -> float:
        for _ in range(steps):
            optimiser.zero_grad()
            loss = torch.nn.functional.cross_entropy(module(x), labels)
            loss.backward()
            optimiser.step()
        return loss.item()

    plain_loop()
    ours = partial(train, subjects.scratch / "trained", progress=False, overwrite=True, frames=batch * steps, **subjects.options)
    yield timer.compare("training, small", Work(ours, batch * steps), "a PyTorch loop", Work(plain_loop, batch * steps), 1)
