# SPDX-License-Identifier: GPL-3.0-or-later
"""A user's PyTorch module: what it takes, what it gives, and whether a model file matches it."""

import copy
import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch

from ..amc_python import generate
from .layers import Array
from .recipe import LAYOUTS, Recipe, lay_out, shape_in

COMMON_LENGTHS = (1024, 128, 256, 512, 2048, 4096)
TOLERANCE = 1e-3  # in a logit, plus a little for each unit of the logits' range


def cause_of(error: Exception) -> str:
    """One line. TorchScript's interpreter gives the cause last, and all others give it first."""
    lines = (str(error).strip() or type(error).__name__).splitlines()
    return lines[-1 if "TorchScript interpreter" in lines[0] else 0].split("  [Caused by")[0]


class Planar(torch.nn.Module):
    """Takes the layout B2N, and gives the module's first output alone."""

    def __init__(self, module: torch.nn.Module, layout: str) -> None:
        super().__init__()
        self.module, self.layout = module, layout
        self.training = False

    def forward(self, planar: torch.Tensor) -> torch.Tensor:
        out = self.module(lay_out(planar, self.layout).contiguous())
        if isinstance(out, Mapping):
            out = out["logits"] if "logits" in out else list(out.values())
        out = out[0] if isinstance(out, tuple | list) else out
        return out.reshape(planar.shape[0], -1)  # squeeze() also drops a batch of one


def _own_copy(module: Any) -> torch.nn.Module:
    """On the CPU, in float32 and in evaluation mode. The user's module stays as it is."""
    if isinstance(module, Mapping):
        raise ValueError(
            "this is a state_dict, which holds weights and no network: build the module, call "
            "module.load_state_dict(...), and export the module"
        )
    if not isinstance(module, torch.nn.Module):
        raise ValueError(
            f"amc.export takes a torch.nn.Module, and this is a {type(module).__name__}. Export "
            "a Keras model as ONNX, and convert that with 'gr_amc import'"
        )
    module = getattr(module, "_orig_mod", module)  # inside torch.compile
    if isinstance(module, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel):
        module = module.module
    # Weight norm, and modules that keep their latest activations, hold tensors with a history.
    held = [value for part in module.modules() for value in vars(part).values()]
    detached = {id(t): t.detach() for t in held if torch.is_tensor(t) and not t.is_leaf}
    with torch.no_grad():
        return copy.deepcopy(module, detached).cpu().float().eval()


def are_probabilities(outputs: Array) -> bool:
    return bool((outputs >= 0).all() and np.allclose(outputs.sum(1), 1, atol=1e-4))


class Subject:
    def __init__(self, module: Any, recipe: Recipe) -> None:
        self.recipe, self.module = recipe, _own_copy(module)
        self.layout, self.length = self._input_form()
        self.planar = Planar(self.module, self.layout)
        # At several levels, so that a branch on the data is likely to be taken both ways.
        signals = np.resize(generate("radioml", per_class=1, snr_db=15)[0][::4], (6, self.length))
        signals /= np.sqrt(np.mean(np.abs(signals) ** 2, 1, keepdims=True))
        gains = recipe.typical_level * np.array([1, 1, 1, 0.1, 0.1, 10])
        self.frames = (signals * gains[:, None]).astype(np.complex64)
        self.inputs = torch.from_numpy(recipe.prepare(self.frames))
        self.outputs = self._each_pair()

    def _misfit(self, layout: str, length: int) -> str:
        """Why the module does not take such frames; empty if it does."""
        try:
            with torch.no_grad():
                found = Planar(self.module, layout)(torch.ones(3, 2, length)).shape
        except Exception as error:  # the user's code can raise anything
            return f"it raises '{cause_of(error)}'"
        wanted = 3, len(self.recipe.labels)
        return (
            "" if found == wanted else f"it gives {list(found)}, and there are {wanted[1]} labels"
        )

    def _input_form(self) -> tuple[str, int]:
        layout, given = self.recipe.layout or LAYOUTS[0], self.recipe.frame_length
        first = given or COMMON_LENGTHS[0]
        if not (reason := self._misfit(layout, first)):
            return layout, first
        lengths = [given] if given else COMMON_LENGTHS
        fits = [form for form in itertools.product(LAYOUTS, lengths) if not self._misfit(*form)]
        if len(own := [form for form in fits if form[0] == layout]) == 1:
            return own[0]
        advice = " or ".join(f"layout='{a}', frame_length={n}" for a, n in (own or fits)[:3])
        raise ValueError(
            f"the module does not take frames of shape {[3, *shape_in(layout, first)]}: {reason}. "
            + (f"It runs with {advice}" if fits else "Check layout, frame_length and labels")
        )

    def _each_pair(self) -> Array:
        def outputs(size: int) -> Array:
            with torch.no_grad():
                return torch.cat([self.planar(x.clone()) for x in self.inputs.split(size)]).numpy()

        self.outputs = pairs = outputs(2)
        if not np.isfinite(pairs).all():
            raise ValueError("the module gives NaN or infinity: check its weights, scale and level")
        if not np.array_equal(pairs, outputs(2)):
            raise ValueError(
                "the module's output is random in evaluation mode: pass training=self.training "
                "to its functional dropout"
            )
        if self.mismatch(outputs(3)):
            raise ValueError(
                "the module's output for a frame depends on the other frames of its batch: check "
                "batch_first, and any statistics that it takes over the batch"
            )
        return pairs

    def mismatch(self, found: Array, rows: slice = slice(None)) -> str:
        """How logits or probabilities differ from the module's; empty if they do not."""
        ours, theirs = (
            np.log(np.maximum(out, 1e-30)) if are_probabilities(out) else out
            for out in (found, self.outputs[rows])
        )
        known = theirs > np.log(1e-29) if are_probabilities(self.outputs) else np.isfinite(theirs)
        # A softmax shifts a frame's logits all alike.
        shift = np.take_along_axis(ours - theirs, theirs.argmax(1)[:, None], 1)
        error = np.abs(np.where(known, ours - theirs - shift, 0)).max(1)
        allowed = TOLERANCE + 1e-5 * np.ptp(ours, axis=1)
        return "" if (error <= allowed).all() else f"its logits are off by {error.max():.2g}"

    def check(self, logits: Callable[[Array], Array]) -> str:
        """The same for a converted model, in several batch sizes."""
        return self.mismatch(logits(self.frames)) or self.mismatch(
            logits(self.frames[:1]), slice(1)
        )
