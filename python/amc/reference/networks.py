# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's five networks in plain PyTorch, for inference with its authors' checkpoints.

They are the oracle for gr-amc's own networks.
Each takes standardised frames, [frames, 2, 1024], and returns 24 logits.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


class Checkpoint(torch.nn.Module):
    """A network given as a function of named weights."""

    def __init__(self, function: Callable[["Checkpoint", Tensor], Tensor], path: Path):
        super().__init__()
        self.function = function
        saved = torch.load(path, map_location="cpu", weights_only=True)
        weights = {k.removeprefix("module."): v for k, v in saved["state_dict"].items()}
        for layer in [k.removesuffix(".rotate") for k in weights if k.endswith(".rotate")]:
            weights[f"{layer}.weight"] = binary_filters(weights, layer)
        for key, value in weights.items():
            self.register_buffer(key.replace(".", "_"), value)

    def forward(self, x: Tensor) -> Tensor:
        return self.function(self, x[:, None])

    def get(self, key: str) -> Any:
        return getattr(self, key.replace(".", "_"), None)

    def conv(self, x: Tensor, layer: str, stride: Any = 1, padding: Any = None) -> Tensor:
        weight, alpha = self.get(f"{layer}.weight"), self.get(f"{layer}.alpha")
        if padding is None:
            padding = tuple(int(k) // 2 for k in weight.shape[2:])
        if alpha is None:
            return F.conv2d(x, weight, self.get(f"{layer}.bias"), stride, padding)
        return alpha * F.conv2d(binary_activations(x), weight, None, stride, padding)

    def norm(self, x: Tensor, layer: str) -> Tensor:
        parts = ("running_mean", "running_var", "weight", "bias")
        return F.batch_norm(x, *(self.get(f"{layer}.{part}") for part in parts))

    def dense(self, x: Tensor, layer: str) -> Tensor:
        return F.linear(x, self.get(f"{layer}.weight"), self.get(f"{layer}.bias"))


def standardise(x: Tensor) -> Tensor:
    return (x - x.mean((1, 2, 3), keepdim=True)) / x.std((1, 2, 3), keepdim=True)


def binary_filters(weights: dict[str, Tensor], layer: str) -> Tensor:
    w = standardise(weights[f"{layer}.weight"])
    left, right = weights[f"{layer}.R1"], weights[f"{layer}.R2"]
    rotated = (left.T @ w.reshape(len(w), len(left), len(right)) @ right).reshape(w.shape)
    return (w + weights[f"{layer}.rotate"].sin().abs() * (rotated - w)).sign()


def binary_activations(x: Tensor) -> Tensor:
    """The sign of the standardised input, with max(0, sqrt 2 - |z|) as its derivative."""
    z = standardise(x).clamp(-(2**0.5), 2**0.5)
    smooth = 2**0.5 * z - z * z.abs() / 2
    return z.sign().detach() + (smooth - smooth.detach())


def rml_resnet(n: Checkpoint, x: Tensor) -> Tensor:
    def conv(h: Tensor, layer: str) -> Tensor:
        return n.conv(F.pad(h, (1, 1, 0, 1)), layer, padding=0)

    for stack in range(1, 7):
        x = n.conv(x, f"conv{stack}")
        for unit in (f"layer{stack}.0", f"layer{stack}.1"):
            x = F.relu(x + conv(F.relu(conv(x, f"{unit}.conv1")), f"{unit}.conv2"))
        x = F.max_pool2d(x, (2 if stack == 1 else 1, 2), (1, 2))
    x = F.selu(n.dense(x.flatten(1), "linear1"))
    return n.dense(F.selu(n.dense(x, "linear2")), "linear3")


def l_resnet(n: Checkpoint, x: Tensor) -> Tensor:
    """LResNet, and RBLResNet when the checkpoint holds binary layers."""
    x = n.norm(n.conv(x, "conv1"), "bn1")
    for stage in range(1, 5):
        for index in range(2):
            block, stride = f"layer{stage}.{index}", 2 if stage > 1 and index == 0 else 1
            skip = x
            if stride == 2:
                skip = n.norm(n.conv(x, f"{block}.shortcut.0", 2), f"{block}.shortcut.1")
            x = F.hardtanh(n.norm(n.conv(x, f"{block}.conv1", stride), f"{block}.bn1"))
            x = F.hardtanh(skip + n.norm(n.conv(x, f"{block}.conv2"), f"{block}.bn2"))
    return n.dense(n.norm(x.mean((2, 3)), "bn2"), "linear")


def lightweight(n: Checkpoint, x: Tensor) -> Tensor:
    x = F.avg_pool2d(F.relu(n.norm(n.conv(x, "conv1", padding=(3, 1)), "bn1")), (3, 2))
    x = F.avg_pool2d(F.relu(n.norm(n.conv(x, "conv2", padding=(3, 1)), "bn2")), 2)
    for block in range(1, 4):
        for layer in range(1, 5):
            x = F.relu(n.norm(n.conv(x, f"block{block}_c{layer}"), f"bn_b{block}c{layer}"))
            if layer == 1:
                skip = x
        x = x + skip
    return n.dense(x.mean((2, 3)), "linear1")


def mcnet(n: Checkpoint, x: Tensor) -> Tensor:
    halve = ((1, 3), (1, 2), (0, 1))

    def conv(h: Tensor, layer: str, step: int = 1) -> Tensor:
        return F.relu(n.conv(h, layer, (1, step)))

    def m_block(h: Tensor, index: int, step: int = 1) -> Tensor:
        name = f"m_block{index}"
        h = conv(h, f"{name}.conv1")
        rows = conv(h, f"{name}.conv2")
        rows = F.max_pool2d(rows, *halve) if step == 2 else rows
        return torch.cat([rows, conv(h, f"{name}.conv3", step), conv(h, f"{name}.conv4", step)], 1)

    x = F.max_pool2d(conv(x, "conv1", 2), *halve)
    x = torch.cat([F.avg_pool2d(conv(x, "pre_conv1"), *halve), conv(x, "pre_conv2", 2)], 1)
    x = m_block(F.max_pool2d(x, *halve), 1, 2) + F.max_pool2d(conv(x, "jump_conv1x1", 2), *halve)
    for index in range(2, 10, 2):
        x = m_block(x, index) + x
        x = m_block(x, index + 1, 2) + F.max_pool2d(F.pad(x, (1, 0)), 2, (1, 2))
    return n.dense(torch.cat([x, m_block(x, 10)], 1).mean((2, 3)), "linear1")


NETWORKS = {
    "lightweight": (lightweight, "LIGHTWEIGHT"),
    "mcnet": (mcnet, "MC_net_10blocks_v2"),
    "lresnet": (l_resnet, "LRESNET_MS5"),
    "rblresnet": (l_resnet, "RBLResNet18A_MS"),
    "rmlresnet": (rml_resnet, "RMLRESNET"),
    "mcnet-at-fgsm": (mcnet, "MCNET10_ADV_FGSM"),
    "mcnet-at-pgd": (mcnet, "MCNET10_ADV_PGD"),
    "rmlresnet-at-fgsm": (rml_resnet, "RMLRESNET_ADV_FGSM"),
    "rmlresnet-at-pgd": (rml_resnet, "RMLRESNET_ADV_PGD"),
    "lresnet-at-fgsm": (l_resnet, "LRESNET_ADV_FGSM"),
    "rblresnet-2": (l_resnet, "RBLResNet18A_MS_2"),
}


def checkpoint_path(folder: Path, name: str) -> Path:
    return folder / f"{NETWORKS[name][1]}.pth"


def load(folder: Path, name: str) -> torch.nn.Module:
    return Checkpoint(NETWORKS[name][0], checkpoint_path(folder, name)).eval()
