# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds the layers of docs/formats.md from tensors that are arranged in any way.

A `Value` says where each of a tensor's elements lies in a layer's output. So reshaping,
transposing, slicing and padding cost nothing until a layer needs another arrangement.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
ZERO = -1  # the place of an element that is padding


class Unsupported(ValueError):
    """The network does something that a layer graph cannot."""


@dataclass(frozen=True, eq=False)
class Value:
    node: int
    places: Array  # in the shape of one frame's tensor, batch axis included
    shared: bool = False  # something else reads the node too


def in_order(shape: Shape) -> Array:
    return np.arange(math.prod(shape)).reshape(shape)


class Layers:
    def __init__(self, frame_length: int) -> None:
        self.layers: list[dict[str, Any]] = [{"kind": "input", "shape": (2, 1, frame_length)}]
        self.weights: dict[str, Array] = {}
        self._arranged: dict[tuple[int, Shape, bytes], int] = {}

    def shape(self, node: int) -> Shape:
        return tuple(self.layers[node]["shape"])

    def add(
        self,
        kind: str,
        inputs: list[int],
        shape: Shape | None = None,
        weights: dict[str, Array] | None = None,
        **fields: Any,
    ) -> int:
        """Without `shape`, the layer keeps that of its first input."""
        node = len(self.layers)
        if weights:
            fields["name"] = f"{kind}{node}"
            self.weights.update({f"{kind}{node}.{part}": w for part, w in weights.items()})
        shape = tuple(map(int, shape or self.shape(inputs[0])))
        self.layers.append({"kind": kind, "inputs": inputs, "shape": shape, **fields})
        return node

    def holds(self, node: int, places: Array) -> bool:
        """Whether the places are all of the node's, in its own order."""
        return np.array_equal(places.ravel(), in_order(self.shape(node)).ravel())

    def arrange(self, node: int, places: Array) -> int:
        """A node whose channels, rows and columns are the axes of `places`."""
        key = node, places.shape, places.tobytes()
        if key not in self._arranged:
            if not self.holds(node, places):
                made = self.add("gather", [node], places.shape, places=places.ravel().tolist())
            elif places.shape != self.shape(node):
                made = self.add("reshape", [node], places.shape)
            else:
                made = node
            self._arranged[key] = made
        return self._arranged[key]

    def by_channel(self, x: Value, axes: list[int]) -> Value:
        """The same tensor, in a node that has a channel for each index along `axes`."""
        first = list(range(len(axes)))
        moved = np.moveaxis(x.places, axes, first)
        rows = moved.reshape(math.prod(moved.shape[: len(axes)]), 1, -1)
        if self.shape(x.node)[0] == len(rows) and self.holds(x.node, np.sort(rows)):
            return x
        places = np.moveaxis(in_order(moved.shape), first, axes)
        return Value(self.arrange(x.node, rows), places, shared=True)

    def whole(self, x: Value) -> Value:
        """The same tensor, in a node that holds each of its elements once and nothing else."""
        if self.holds(x.node, np.sort(x.places, axis=None)):
            return x
        # Time is the longest axis, and channels are the longest of the rest.
        return self.by_channel(x, np.argsort(x.places.shape, kind="stable")[-2:-1].tolist())

    def beside(self, x: Value, others: Array) -> Array:
        """An array that broadcasts to a whole tensor, as that tensor's node is arranged."""
        out = np.empty(x.places.size, others.dtype)
        out[x.places] = others
        return out.reshape(self.shape(x.node))

    def activate(self, x: Value, function: str, **fields: Any) -> Value:
        x = self.whole(x) if (x.places == ZERO).any() else x
        return Value(self.add("activation", [x.node], function=function, **fields), x.places)

    def affine(self, x: Value, scale: Any = 1.0, shift: Any = 0.0) -> Value:
        """x scale + shift, for constants that broadcast to x."""
        terms = [np.asarray(term, float) for term in (scale, shift)]
        shape = np.broadcast_shapes(x.places.shape, *(term.shape for term in terms))
        x = self.whole(replace(x, places=np.broadcast_to(x.places, shape)))
        if any(np.ptp(self.beside(x, term), axis=(1, 2)).any() for term in terms):
            varied = np.broadcast_shapes((1,) * len(shape), *(term.shape for term in terms))
            x = self.by_channel(x, [axis for axis, size in enumerate(varied) if size > 1])
        scale, shift = (self.beside(x, term)[:, 0, 0] for term in terms)
        layer = self.layers[x.node]
        if layer["kind"] != "conv" or x.shared:
            weights = {"scale": scale, "shift": shift}
            return Value(self.add("affine", [x.node], weights=weights), x.places)
        # As part of the convolution, a bias stays open to training.
        filters, bias = (f"{layer['name']}.{part}" for part in ("weight", "bias"))
        self.weights[filters] = self.weights[filters] * scale[:, None, None, None]
        self.weights[bias] = self.weights.get(bias, 0) * scale + shift
        layer["bias"] = True
        return x

    def combine(self, kind: str, a: Value, b: Value) -> Value:
        """A sum or a product."""
        a, b = sorted((a, b), key=lambda x: -x.places.size)
        shape = np.broadcast_shapes(a.places.shape, b.places.shape)
        a = self.whole(replace(a, places=np.broadcast_to(a.places, shape)))
        places = self.beside(a, b.places)
        if kind == "multiply" and (places == places[:, :1, :1]).all():
            places = places[:, :1, :1]
        return Value(self.add(kind, [a.node, self.arrange(b.node, places)]), a.places)

    def join(self, parts: list[Value], axis: int) -> Value:
        if len({part.node for part in parts}) == 1:
            return Value(parts[0].node, np.concatenate([p.places for p in parts], axis), True)
        parts = [self.whole(part) for part in parts]
        if len({self.shape(part.node)[1:] for part in parts}) > 1:
            parts = [self.by_channel(part, [axis]) for part in parts]
            parts = [self._in_one_row(part) for part in parts]
        nodes = [part.node for part in parts]
        shape = sum(self.shape(node)[0] for node in nodes), *self.shape(nodes[0])[1:]
        starts = np.cumsum([0, *(part.places.size for part in parts)])
        places = [part.places + start for part, start in zip(parts, starts, strict=False)]
        return Value(self.add("concat", nodes, shape), np.concatenate(places, axis))

    def _in_one_row(self, x: Value) -> Value:
        channels, height, width = self.shape(x.node)
        return Value(self.arrange(x.node, in_order((channels, 1, height * width))), x.places)

    def reduce(self, kind: str, x: Value, axes: list[int]) -> Value:
        """The mean or the maximum along axes, which stay with a size of 1."""
        x = self.by_channel(x, [axis for axis in range(x.places.ndim) if axis not in axes])
        channels, *area = self.shape(x.node)
        fields: dict[str, Any] = {"kernel": area} if kind == "max_pool" else {}
        places = x.places.min(tuple(axes), keepdims=True) // math.prod(area)
        return Value(self.add(kind, [x.node], (channels, 1, 1), **fields), places)

    def dense(self, x: Value, matrix: Array) -> Value:
        """x @ matrix"""
        outputs = matrix.shape[1]
        if x.places.size == len(matrix):
            shape = self.shape(x.node)
            filters = np.zeros((math.prod(shape) + 1, outputs), matrix.dtype)
            np.add.at(filters, x.places.ravel(), matrix)  # the spare last row takes ZERO
            weights = {"weight": filters[:-1].T.reshape(outputs, *shape)}
            node = self.add("conv", [x.node], (outputs, 1, 1), weights, kernel=shape[1:])
            return Value(node, in_order((*x.places.shape[:-1], outputs)))
        x = self.by_channel(x, [x.places.ndim - 1])
        area = self.shape(x.node)[1:]
        if np.ptp(x.places % math.prod(area), axis=-1).any():
            raise Unsupported("its rows are arranged differently for each feature")
        node = self.add("conv", [x.node], (outputs, *area), {"weight": matrix.T[..., None, None]})
        return Value(node, x.places[..., :1] + math.prod(area) * np.arange(outputs))
