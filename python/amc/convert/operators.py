# SPDX-License-Identifier: GPL-3.0-or-later
"""The ONNX operators that compute. Each takes its inputs, then its attributes by name."""

import functools
import math
from typing import Any

import numpy as np

from . import windows
from .layers import Array, Layers, Unsupported, Value

Operand = Value | Array
_LARGEST = float(np.finfo(np.float32).max)


def _constant(operand: Any) -> Array:
    if isinstance(operand, Value):
        raise Unsupported("an input that must be a constant depends on the samples")
    return np.asarray(operand)


def _along(x: Value, per_channel: Array) -> Array:
    return _constant(per_channel).reshape(-1, *[1] * (x.places.ndim - 2))


def _inner_axes(x: Value, axes: Any) -> list[int]:
    inner = sorted(int(axis) % x.places.ndim for axis in np.ravel(axes))
    if not inner or inner[0] == 0:
        raise Unsupported("it mixes the frames of a batch")
    return inner


class Operators:
    def __init__(self, graph: Layers) -> None:
        self._graph = graph

    def Conv(
        self, x: Value, w: Array, b: Array | None = None, *, group: int = 1, **window: Any
    ) -> Value:
        axes = windows.axes_of(x, **{"kernel_shape": _constant(w).shape[2:], **window})
        y = windows.convolve(self._graph, x, w, axes, group)
        return y if b is None else self._graph.affine(y, shift=_along(y, b))

    def MaxPool(
        self, x: Value, *, ceil_mode: int = 0, storage_order: int = 0, **window: Any
    ) -> Value:
        return windows.pool(self._graph, "max_pool", x, windows.axes_of(x, **window), ceil_mode, 1)

    def AveragePool(
        self, x: Value, *, ceil_mode: int = 0, count_include_pad: int = 0, **window: Any
    ) -> Value:
        axes = windows.axes_of(x, **window)
        return windows.pool(self._graph, "mean_pool", x, axes, ceil_mode, count_include_pad)

    def _reduce(
        self, kind: str, x: Value, axes: Any = (), keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Value:
        axes = _inner_axes(x, axes)
        y = self._graph.reduce(kind, x, axes)
        return y if keepdims else Value(y.node, y.places.squeeze(tuple(axes)))

    def ReduceMean(self, x: Value, *axes: Any, **options: Any) -> Value:
        return self._reduce("mean", x, *axes, **options)

    def ReduceMax(self, x: Value, *axes: Any, **options: Any) -> Value:
        return self._reduce("max_pool", x, *axes, **options)

    def ReduceSum(self, x: Value, *axes: Any, **options: Any) -> Value:
        y = self.ReduceMean(x, *axes, **options)
        return self._graph.affine(y, x.places.size / y.places.size)

    def GlobalAveragePool(self, x: Value) -> Value:
        return self._reduce("mean", x, range(2, x.places.ndim))

    def GlobalMaxPool(self, x: Value) -> Value:
        return self._reduce("max_pool", x, range(2, x.places.ndim))

    def MatMul(self, x: Value, matrix: Array) -> Value:
        if _constant(matrix).ndim != 2:
            raise Unsupported("its weights are not a matrix")
        return self._graph.dense(x, matrix)

    def Gemm(
        self,
        x: Value,
        matrix: Array,
        bias: Array | None = None,
        *,
        alpha: float = 1,
        beta: float = 1,
        transA: int = 0,
        transB: int = 0,
    ) -> Value:
        if transA:
            raise Unsupported("it mixes the frames of a batch")
        y = self.MatMul(x, alpha * (_constant(matrix).T if transB else _constant(matrix)))
        return y if bias is None else self._graph.affine(y, shift=beta * _constant(bias))

    def BatchNormalization(
        self, x: Value, *terms: Array, epsilon: float = 1e-5, momentum: float = 0, **mode: int
    ) -> Value:
        if mode.get("training_mode") or not mode.get("spatial", 1):
            raise Unsupported("it was exported in training mode")
        x = self._graph.by_channel(x, [1])
        parts = "weight", "bias", "running_mean", "running_var"
        weights = dict(zip(parts, map(_constant, terms), strict=True))
        node = self._graph.add("batch_norm", [x.node], weights=weights, epsilon=epsilon)
        return Value(node, x.places)

    def Concat(self, *parts: Value, axis: int) -> Value:
        if not all(isinstance(part, Value) for part in parts):
            raise Unsupported("it joins a constant")
        return self._graph.join(list(parts), _inner_axes(parts[0], axis)[0])

    def _arithmetic(self, kind: str, term: str, a: Any, b: Any) -> Value:
        if isinstance(a, Value) and isinstance(b, Value):
            return self._graph.combine(kind, a, b)
        x, constant = (a, b) if isinstance(a, Value) else (b, a)
        if np.ndim(constant) >= x.places.ndim and len(constant) > 1:
            if (constant != constant[:1]).any():
                raise Unsupported("it treats the frames of a batch differently")
            constant = constant[:1]
        return self._graph.affine(x, **{term: constant})

    def Add(self, a: Operand, b: Operand) -> Value:
        return self._arithmetic("add", "shift", a, b)

    def Sum(self, *terms: Any) -> Any:
        return functools.reduce(self.Add, sorted(terms, key=lambda t: not isinstance(t, Value)))

    def Mul(self, a: Operand, b: Operand) -> Value:
        return self._arithmetic("multiply", "scale", a, b)

    def Neg(self, x: Value) -> Value:
        return self._graph.affine(x, -1)

    def Sub(self, a: Operand, b: Operand) -> Value:
        return self.Add(a, self.Neg(b) if isinstance(b, Value) else -b)

    def Div(self, a: Value, b: Array) -> Value:
        return self.Mul(a, 1 / _constant(b).astype(float))

    def Abs(self, x: Value) -> Value:
        return self.LeakyRelu(x, alpha=-1)

    def Relu(self, x: Value) -> Value:
        return self._graph.activate(x, "relu")

    def Sigmoid(self, x: Value) -> Value:
        return self._graph.activate(x, "sigmoid")

    def Tanh(self, x: Value) -> Value:
        return self._graph.activate(x, "tanh")

    def Erf(self, x: Value) -> Value:
        return self._graph.activate(x, "erf")

    def Erfc(self, x: Value) -> Value:
        """It is not in the standard, but Keras writes its GELU with it."""
        return self._graph.affine(self.Erf(x), -1, 1)

    def LeakyRelu(self, x: Value, *, alpha: float = 0.01) -> Value:
        return self._graph.activate(x, "leaky_relu", slope=alpha)

    def Elu(self, x: Value, *, alpha: float = 1) -> Value:
        return self._graph.activate(x, "elu", slope=alpha)

    def Selu(self, x: Value, *, alpha: float = 1.6732632, gamma: float = 1.0507010) -> Value:
        return self._graph.affine(self.Elu(x, alpha=alpha), gamma)

    def PRelu(self, x: Value, slope: Array) -> Value:
        x = Value(x.node, x.places, shared=True)
        return self.Add(self.Mul(self.Relu(x), 1 - _constant(slope)), self.Mul(x, slope))

    def Clip(self, x: Value, min: Any = None, max: Any = None) -> Value:
        limits = [
            unset if limit is None else float(_constant(limit).clip(-_LARGEST, _LARGEST).item())
            for limit, unset in ((min, -_LARGEST), (max, _LARGEST))
        ]
        return self._graph.activate(x, "hard_tanh", limits=limits)

    def Max(self, a: Value, b: Any) -> Value:
        return self.Clip(a, min=b) if isinstance(a, Value) else self.Max(b, a)

    def Min(self, a: Value, b: Any) -> Value:
        return self.Clip(a, max=b) if isinstance(a, Value) else self.Min(b, a)

    def HardSigmoid(self, x: Value, *, alpha: float = 0.2, beta: float = 0.5) -> Value:
        return self.Clip(self._graph.affine(x, alpha, beta), 0.0, 1.0)

    def HardSwish(self, x: Value) -> Value:
        x = Value(x.node, x.places, shared=True)
        return self.Mul(x, self.HardSigmoid(x, alpha=1 / 6))

    def Gelu(self, x: Value, *, approximate: str = "none") -> Value:
        x, affine = Value(x.node, x.places, shared=True), self._graph.affine
        if approximate == "none":
            step = self.Erf(affine(x, math.sqrt(0.5)))
        else:
            gain = math.sqrt(2 / math.pi)
            step = self.Tanh(self.Mul(x, affine(self.Mul(x, x), 0.044715 * gain, gain)))
        return self.Mul(x, affine(step, 0.5, 0.5))
