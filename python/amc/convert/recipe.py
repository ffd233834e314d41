# SPDX-License-Identifier: GPL-3.0-or-later
"""What a user says of their network: its classes, and how frames are prepared for it."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..amc_python import Network
from .layers import Array, Layers, Value, in_order

LAYOUTS = ("B2N", "BN2", "B12N", "B1N2", "B2N1", "BN21", "B21N")
NORMALISATIONS = ("rms", "peak")
Tensor = TypeVar("Tensor", bound=Any)


def shape_in(layout: str, length: int) -> list[int]:
    return [{"1": 1, "2": 2, "N": length}[letter] for letter in layout[1:]]


def lay_out(planar: Tensor, layout: str) -> Tensor:
    """From B2N, for arrays and for PyTorch's tensors."""
    ordered = planar if layout.index("2") < layout.index("N") else planar.swapaxes(1, 2)
    return ordered.reshape(-1, *shape_in(layout, int(planar.shape[2])))


@dataclass(frozen=True)
class Recipe:
    """docs/models.md explains each field."""

    labels: Sequence[str]
    layout: str | None = None
    frame_length: int | None = None
    scale: float = 1.0
    normalize: str | None = None
    amplitude_phase: bool = False
    phase_scale: float = 1.0
    samples_per_symbol: float | None = None
    level: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.labels, str | set | dict) or not all(
            isinstance(label, str) and label for label in self.labels
        ):
            raise ValueError("labels must be a list of names, in the order of the outputs")
        for name, choices in (("layout", LAYOUTS), ("normalize", NORMALISATIONS)):
            if (given := getattr(self, name)) not in (None, *choices):
                raise ValueError(f"unknown {name} '{given}': choose from {', '.join(choices)}")
        for name in ("frame_length", "scale", "phase_scale", "samples_per_symbol", "level"):
            if (given := getattr(self, name)) is not None and not 0 < given < math.inf:
                raise ValueError(f"{name} is {given}: give a number above 0")

    @property
    def typical_level(self) -> float:
        return self.level or (1 if self.normalize else 1 / self.scale)

    def prepare(self, frames: Array) -> Array:
        """Complex frames as the network takes them, in the layout B2N."""
        sizes = np.abs(frames)
        if self.normalize == "rms":
            frames = frames / np.sqrt(np.mean(sizes**2, 1, keepdims=True))
        elif self.normalize == "peak":
            frames = frames / sizes.max(1, keepdims=True)
        frames = frames * self.scale
        polar = np.abs(frames), np.angle(frames) * self.phase_scale
        rows = polar if self.amplitude_phase else (frames.real, frames.imag)
        return np.stack(rows, 1).astype(np.float32)

    def begin(self, length: int, layout: str) -> tuple[Layers, Value]:
        """A graph that prepares frames, and the tensor that it leaves for the network."""
        graph = Layers(length)
        node = graph.add("polar", [0], phase_scale=self.phase_scale) if self.amplitude_phase else 0
        return graph, Value(node, lay_out(in_order((1, 2, length)), layout))

    def finish(self, graph: Layers, origin: str, archive: bytes = b"") -> Network:
        classes = graph.shape(-1)[0]
        if classes != len(self.labels):
            raise ValueError(f"the network has {classes} outputs, and {len(self.labels)} labels")
        network = Network.assemble(
            json.dumps(graph.layers[1:]), graph.shape(0)[2], graph.weights, archive
        )
        network.labels = list(self.labels)
        network.standardise(0, 1 / self.scale, self.normalize == "rms", self.normalize == "peak")
        network.level = self.typical_level
        network.samples_per_symbol = self.samples_per_symbol or 0
        network.notes = {"converted_from": origin}
        return network
