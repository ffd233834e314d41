# SPDX-License-Identifier: GPL-3.0-or-later
"""gr-amc's other networks as ordinary PyTorch modules. They take [frames, 2, 1024]."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..amc_python import Network


class _Layers(nn.Module):
    def normed(self, x: Tensor, layer: str, norm: str = "") -> Tensor:
        return self.get_submodule(norm or f"{layer}_norm")(self.get_submodule(layer)(x))

    def load(self, network: Network) -> nn.Module:
        for name, tensor in self.state_dict().items():
            if not name.endswith("num_batches_tracked"):
                tensor.copy_(torch.from_numpy(network.get(name)).reshape(tensor.shape))
        return self.eval().requires_grad_(False)


class Small(_Layers):
    def __init__(self) -> None:
        super().__init__()
        for name, (inputs, outputs, kernel, stride, padding) in {
            "stem": (2, 48, 32, 8, 0),
            "unit1a": (48, 48, 3, 1, 1),
            "unit1b": (48, 48, 1, 1, 0),
            "down2": (48, 96, 2, 2, 0),
            "unit2a": (96, 96, 1, 1, 0),
            "unit2b": (96, 96, 1, 1, 0),
            "down3": (96, 96, 2, 2, 0),
            "unit3a": (96, 96, 3, 1, 1),
            "unit3b": (96, 96, 1, 1, 0),
        }.items():
            self.add_module(name, nn.Conv1d(inputs, outputs, kernel, stride, padding, bias=False))
            self.add_module(f"{name}_norm", nn.BatchNorm1d(outputs))
        self.hidden = nn.Linear(192, 128, bias=False)
        self.hidden_norm = nn.BatchNorm1d(128)
        self.output = nn.Linear(128, 24)

    def forward(self, x: Tensor) -> Tensor:
        x = x / (2 * (x * x).mean((1, 2), keepdim=True)).sqrt()
        x = F.relu(self.normed(F.pad(x, (16, 8)), "stem"))
        for unit in (1, 2, 3):
            if unit > 1:
                x = F.relu(self.normed(x, f"down{unit}"))
            x = F.relu(x + self.normed(F.relu(self.normed(x, f"unit{unit}a")), f"unit{unit}b"))
        x = torch.cat([x.mean(2), (x.var(2, correction=0) + 1e-5).sqrt()], 1)
        return self.output(F.relu(self.normed(x, "hidden")))


class VGG10(_Layers):
    def __init__(self) -> None:
        super().__init__()
        for i in range(1, 8):
            self.add_module(
                f"conv{i}", nn.Conv1d(2 if i == 1 else 64, 64, 3, padding=1, bias=False)
            )
            self.add_module(f"bn{i}", nn.BatchNorm1d(64))
        for i, inputs in ((1, 512), (2, 128)):
            self.add_module(f"dense{i}", nn.Linear(inputs, 128, bias=False))
            self.add_module(f"dense_bn{i}", nn.BatchNorm1d(128))
        self.output = nn.Linear(128, 24)

    def forward(self, x: Tensor) -> Tensor:
        for i in range(1, 8):
            x = F.max_pool1d(F.relu(self.normed(x, f"conv{i}", f"bn{i}")), 2)
        x = x.flatten(1)
        for i in (1, 2):
            x = F.relu(self.normed(x, f"dense{i}", f"dense_bn{i}"))
        return self.output(x)


class BacalhauNet(_Layers):
    def __init__(self) -> None:
        super().__init__()
        widths = (2, 24, 24, 48, 48, 48)
        for i, kernel in enumerate((27, 21, 15, 9, 9)):
            width = widths[i]
            self.add_module(
                f"depth{i}",
                nn.Conv1d(width, width, kernel, 2 - i % 2, kernel // 2, groups=width, bias=False),
            )
            self.add_module(f"depth_bn{i}", nn.BatchNorm1d(width))
            self.add_module(f"point{i}", nn.Conv1d(width, widths[i + 1], 1, bias=False))
            self.add_module(f"point_bn{i}", nn.BatchNorm1d(widths[i + 1]))
        self.output = nn.Linear(48, 24)

    def forward(self, x: Tensor) -> Tensor:
        for i in range(5):
            y = F.relu(self.normed(x, f"depth{i}", f"depth_bn{i}"))
            y = F.relu(self.normed(y, f"point{i}", f"point_bn{i}"))
            x = x + y if i % 2 else y
        return self.output(x.amax(2))


MODULES: dict[str, type[_Layers]] = {"small": Small, "vgg10": VGG10, "bacalhaunet": BacalhauNet}
