# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns an ONNX model into layers. PyTorch modules come this way too."""

import inspect
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from .layers import ZERO, Array, Layers, Unsupported, Value
from .operators import Operators

# These only move their first input's elements, so ONNX's own evaluator can move the places.
_MOVING = set(
    "Identity Dropout Reshape Flatten Squeeze Unsqueeze Transpose Slice Split Gather Pad Expand "
    "Tile".split()
)
_RESHAPES = {"Identity", "Reshape", "Flatten", "Squeeze"}
_FLOATS = {onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE}


def input_of(model: onnx.ModelProto) -> tuple[str, list[int]]:
    """The input's name and shape. An open size is 0."""
    stored = {tensor.name for tensor in model.graph.initializer}
    inputs = [entry for entry in model.graph.input if entry.name not in stored]
    if len(inputs) != 1:
        raise Unsupported(f"it has {len(inputs)} inputs, and a classifier has one: the samples")
    return inputs[0].name, [max(d.dim_value, 0) for d in inputs[0].type.tensor_type.shape.dim]


def _needed(model: onnx.ModelProto, output: str) -> list[onnx.NodeProto]:
    wanted, nodes = {output}, []
    for node in reversed(model.graph.node):
        if wanted.intersection(node.output):
            wanted.update(filter(None, node.input))
            nodes.append(node)
    return nodes[::-1]


def _skip_softmax(nodes: list[onnx.NodeProto], output: str) -> None:
    makers = {name: node for node in nodes for name in node.output}
    node, skipped = makers.get(output), []
    while node and node.op_type in {"Log", *_RESHAPES}:
        skipped += [node] * (node.op_type == "Log")
        node = makers.get(node.input[0])
    if node and node.op_type in ("Softmax", "LogSoftmax"):
        for each in [*skipped, node]:
            each.op_type = "Identity"
            each.ClearField("attribute")


def _require_known(nodes: list[onnx.NodeProto], samples: str) -> None:
    """Names every operator that is lacking. Any may work on constants and shapes alone."""
    reached, lacking = {samples}, set()
    for node in nodes:
        if node.op_type != "Shape" and reached.intersection(node.input):
            reached.update(filter(None, node.output))
            if node.domain not in ("", "ai.onnx"):
                lacking.add(f"{node.domain}.{node.op_type}")
            elif node.op_type not in {"Cast", *_MOVING, *vars(Operators)}:
                lacking.add(node.op_type)
    if lacking:
        raise Unsupported(
            f"it needs operators that layer graphs lack: {', '.join(sorted(lacking))}"
        )


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    found = {entry.name: onnx.helper.get_attribute_value(entry) for entry in node.attribute}
    return {name: v.decode() if isinstance(v, bytes) else v for name, v in found.items()}


class _Walk:
    def __init__(self, model: onnx.ModelProto, graph: Layers, batch: int) -> None:
        self.graph, self.batch, self.operators = graph, batch, Operators(graph)
        self.opsets = {entry.domain: entry.version for entry in model.opset_import}

    def evaluate(self, node: onnx.NodeProto, inputs: list[Any]) -> list[Array]:
        # A bare node would be read by the newest version of its operator.
        described = [
            [
                onnx.helper.make_empty_tensor_value_info(name)
                for name in dict.fromkeys(names)
                if name
            ]
            for names in (node.input, node.output)
        ]
        alone = onnx.helper.make_graph([node], "node", *described)
        given = {name: x for name, x in zip(node.input, inputs, strict=True) if name}
        return list(ReferenceEvaluator(alone, opsets=self.opsets).run(None, given))

    def for_all_frames(self, places: Array, size: int) -> Array:
        """The places in a whole batch, counted from 1 so that padding is 0."""
        return np.concatenate(
            [np.where(places == ZERO, 0, places + 1 + i * size) for i in range(self.batch)]
        )

    def move(self, node: onnx.NodeProto, x: Value, others: list[Any]) -> list[Value]:
        if any(isinstance(other, Value) for other in others):
            raise Unsupported("its shape or its indices depend on the samples")
        filling = [*others[1:2], _attributes(node).get("value")]
        if node.op_type == "Pad" and any(map(np.any, filling)):
            raise Unsupported("it pads with a value other than zero")
        size, out = int(np.prod(self.graph.shape(x.node))), []
        for moved in self.evaluate(node, [self.for_all_frames(x.places, size), *others]):
            places = np.atleast_1d(moved)[: len(np.atleast_1d(moved)) // self.batch] - 1
            if places.max(initial=0) >= size or not np.array_equal(
                moved, self.for_all_frames(places, size)
            ):
                raise Unsupported("it moves the batch away from the first axis")
            out.append(replace(x, places=places, shared=x.shared or len(node.output) > 1))
        return out

    def step(self, node: onnx.NodeProto, inputs: list[Any]) -> list[Any]:
        if not any(isinstance(x, Value) for x in inputs):
            return self.evaluate(node, inputs)
        x, name, attributes = inputs[0], node.op_type, _attributes(node)
        if name == "Shape":
            shape = self.batch * len(x.places), *x.places.shape[1:]
            return self.evaluate(node, [np.broadcast_to(0, shape)])
        if name == "Dropout" or (name == "Cast" and attributes["to"] in _FLOATS):
            return [x]
        if name in _MOVING and isinstance(x, Value):
            return self.move(node, x, inputs[1:])
        if not hasattr(self.operators, name):
            raise Unsupported("gr-amc has it only for floating-point samples, as its first input")
        operator = getattr(self.operators, name)
        try:
            inspect.signature(operator).bind(*inputs, **attributes)
        except TypeError as error:
            raise Unsupported(str(error)) from None
        return [operator(*inputs, **attributes)]


def add_layers(model: onnx.ModelProto, graph: Layers, samples: Value) -> int:
    """Adds the model's layers after `samples`, and returns the number of classes."""
    name, shape = input_of(model)
    output = model.graph.output[0].name
    nodes = _needed(model, output)
    _skip_softmax(nodes, output)
    _require_known(nodes, name)
    readers = Counter(n for node in nodes if node.op_type != "Shape" for n in node.input)
    values: dict[str, Any] = {"": None, name: samples}
    values.update({t.name: onnx.numpy_helper.to_array(t) for t in model.graph.initializer})
    walk = _Walk(model, graph, batch=shape[0] or 2)
    for node in nodes:
        try:
            results = walk.step(node, [values[source] for source in node.input])
        except (ValueError, KeyError, NotImplementedError) as error:
            raise Unsupported(f"cannot convert {node.op_type} ({node.name}): {error}") from error
        for result_name, result in zip(node.output, results, strict=False):
            read_twice = isinstance(result, Value) and readers[result_name] > 1
            values[result_name] = replace(result, shared=True) if read_twice else result

    logits = values.get(output)
    if not isinstance(logits, Value):
        raise Unsupported("its output does not depend on the samples")
    if max(logits.places.shape[1:], default=0) != logits.places.size:
        raise Unsupported(f"its output for one frame has shape {logits.places.shape[1:]}")
    last = graph.arrange(logits.node, logits.places.reshape(-1, 1, 1))
    if last != len(graph.layers) - 1:
        graph.add("reshape", [last])
    return logits.places.size
