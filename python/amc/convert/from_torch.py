# SPDX-License-Identifier: GPL-3.0-or-later
"""Converts a PyTorch module: to a layer graph by way of ONNX, or else to TorchScript."""

import io
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import onnx
import torch

from ..amc_python import Model, Network
from . import torchscript
from .from_onnx import add_layers
from .layers import Unsupported
from .recipe import Recipe
from .subject import Planar, Subject, are_probabilities, cause_of

GRAPH, SCRIPT = ".safetensors", ".pt"


_RESHAPES = {"aten::reshape", "aten::view", "aten::flatten", "aten::squeeze", "aten::contiguous"}


def _trace(module: Any, subject: Subject) -> Any:
    planar = Planar(module, subject.layout)
    return torchscript.trace(planar, subject.inputs[:2].clone(), check_trace=False)


def _as_graph(subject: Subject) -> Network:
    scripted = isinstance(subject.module, torch.jit.ScriptModule)
    exported = io.BytesIO()
    # A failure would print the whole graph, and the switch for that has no effect.
    with mock.patch.object(torch._C, "_jit_onnx_log"):
        torch.onnx.export(
            _trace(subject.module, subject) if scripted else subject.planar,
            (subject.inputs[:2].clone(),),
            exported,  # type: ignore[arg-type]
            opset_version=20,
            do_constant_folding=False,  # so that batch norm stays a layer, for later training
            dynamo=False,
        )
    graph, samples = subject.recipe.begin(subject.length, "B2N")
    add_layers(onnx.load_from_string(exported.getvalue()), graph, samples)
    return subject.recipe.finish(graph, type(subject.module).__name__)


def _skip_softmax(traced: Any) -> None:
    """A confident model's probabilities round to 0 and 1, which hides its gradient."""
    torch._C._jit_pass_inline(traced.graph)
    node, skipped = next(traced.graph.outputs()).node(), []
    while node.kind() in {"aten::log", *_RESHAPES}:
        skipped += [node] * (node.kind() == "aten::log")
        node = node.inputsAt(0).node()
    if node.kind() == "aten::softmax":
        for each in [*skipped, node]:
            each.output().replaceAllUsesWith(each.inputsAt(0))
        torch._C._jit_pass_dce(traced.graph)


def _as_script(subject: Subject, compile: Callable[[Any], Any]) -> Network:
    traced = _trace(compile(subject.module), subject)
    _skip_softmax(traced)
    archive = io.BytesIO()
    torchscript.save(traced, archive)
    graph, samples = subject.recipe.begin(subject.length, "B2N")
    graph.add("script", [samples.node], (len(subject.recipe.labels), 1, 1), name="script")
    return subject.recipe.finish(graph, type(subject.module).__name__, archive.getvalue())


def _checked(subject: Subject, convert: Callable[[Subject], Network], suffix: str) -> Network:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of deprecation, and of what the check finds anyway
        network, path = convert(subject), Path(folder, "model" + suffix)
        network.save(path)
        model = Model(path, device="cpu", precision="float32")
    if reason := subject.check(model.logits):
        raise Unsupported(reason)
    if are_probabilities(model.logits(subject.frames)):
        raise Unsupported("it gives probabilities, which weaken attacks: return the logits")
    return network


def convert(module: Any, recipe: Recipe, only_script: bool) -> tuple[Network, str, str]:
    """The network, its file's suffix, and why it is not a graph if it had to be TorchScript."""
    # Scripting keeps a module's branches, and tracing takes code that cannot be scripted.
    routes: dict[str, tuple[Callable[[Subject], Network], str]] = {
        "as a graph": (_as_graph, GRAPH),
        "scripted": (partial(_as_script, compile=torchscript.script), SCRIPT),
        "traced": (partial(_as_script, compile=lambda module: module), SCRIPT),
    }
    failures: dict[str, str] = {}
    with (
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast("cpu", enabled=False),
        torch.random.fork_rng(devices=[]),
    ):
        subject = Subject(module, recipe)
        for name, (route, suffix) in list(routes.items())[only_script:]:
            try:
                network = _checked(subject, route, suffix)
            except Exception as error:  # PyTorch's compilers raise errors of many types
                failures[name] = cause_of(error)
                continue
            return network, suffix, failures.get("as a graph", "")
    reasons = "; ".join(f"{name}, {reason}" for name, reason in failures.items())
    raise ValueError(f"cannot export the module: {reasons}")
