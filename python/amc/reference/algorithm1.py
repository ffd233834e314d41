# SPDX-License-Identifier: GPL-3.0-or-later
"""The Golden Ratio Search attack as its paper states it, in plain batched PyTorch.

This is the oracle that gr-amc's own search is checked against, and the speed baseline:
what a researcher would write from the pseudo-code. It is deliberately not optimised.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F

GOLDEN = (5**0.5 - 1) / 2
BISECTION = 0.5  # Sadeghi and Larsson's search


@dataclass
class Search:
    perturbation: torch.Tensor  # [frames, 2, length], as the pseudo-code returns it
    epsilon: torch.Tensor  # [frames], the smallest last probe over all classes
    fooling_epsilon: torch.Tensor  # [frames], the smallest probe that fooled; inf if none did
    target: torch.Tensor  # [frames]


def direction(
    model: torch.nn.Module, x: torch.Tensor, target: torch.Tensor, norm: str
) -> torch.Tensor:
    """The unit step, in the given norm, that lowers the cross-entropy towards `target`."""
    x = x.detach().requires_grad_()
    (gradient,) = torch.autograd.grad(F.cross_entropy(model(x), target, reduction="sum"), x)
    if norm == "linf":
        return -gradient.sign()
    return -gradient / gradient.flatten(1).norm(dim=1).clamp_min(1e-30)[:, None, None]


def search(
    model: torch.nn.Module,
    x: torch.Tensor,
    label: torch.Tensor,
    p_max: float = 0.05,
    tol: float = 1e-4,
    norm: str = "l2",
    split: float = GOLDEN,
) -> Search:
    """Runs one line search per class, each over the whole batch, and keeps the cheapest."""
    with torch.no_grad():
        classes = model(x[:1]).shape[1]
    infinite = x.new_full((len(x),), torch.inf)
    best = Search(torch.zeros_like(x), infinite, infinite, torch.zeros_like(label))
    for index in range(classes):
        target = torch.full_like(label, index)
        step = direction(model, x, target, norm)
        low, high, last = x.new_zeros(len(x)), x.new_full((len(x),), p_max), x.new_zeros(len(x))
        while (open_ := high - low > tol).any():
            probe = low + (high - low) * split
            with torch.no_grad():
                fooled = model(x + probe[:, None, None] * step).argmax(1) != label
            last = torch.where(open_, probe, last)
            low = torch.where(open_ & ~fooled, probe, low)
            high = torch.where(open_ & fooled, probe, high)
        better = last < best.epsilon
        best = Search(
            torch.where(better[:, None, None], last[:, None, None] * step, best.perturbation),
            torch.minimum(last, best.epsilon),
            torch.minimum(torch.where(high < p_max, high, infinite), best.fooling_epsilon),
            torch.where(better, target, best.target),
        )
    return best
