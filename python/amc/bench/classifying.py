# SPDX-License-Identifier: GPL-3.0-or-later
"""Classification, beside ONNX Runtime and our own LibTorch executor."""

import json
import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import torch

from ..amc_python import Network
from ..convert import torchscript
from .subjects import PAPER_FLOAT, Subjects
from .timing import Row, Timer, Work, geometric_mean

GR_AMC = [sys.executable, "-c", "import sys; from gnuradio.amc.cli import main; sys.exit(main())"]
ONNX = "ONNX Runtime, float32"
BATCHES = (1, 2, 4, 8, 16, 64, 256)
AVX2_ONLY = {
    "AMC_CPU_KERNELS": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def in_onnx_runtime(
    subjects: Subjects, module: torch.nn.Module, planar: torch.Tensor
) -> Callable[[int], Work]:
    """Gives the work of classifying the first so many frames."""
    import onnxruntime

    path = subjects.scratch / "peer.onnx"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            (planar[:2],),
            path,
            input_names=["x"],
            output_names=["y"],
            dynamic_axes={"x": [0], "y": [0]},
            dynamo=False,
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = subjects.threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda count: Work(partial(session.run, None, {"x": planar[:count].numpy()}), count)


def _onnx_runtime(subjects: Subjects, name: str) -> Callable[[int], Work]:
    return in_onnx_runtime(subjects, subjects.module(name), subjects.planar(name, max(BATCHES)))


def _ours(subjects: Subjects, name: str, count: int, **options: str) -> Work:
    return Work(partial(subjects.model(name, **options).logits, subjects.frames(count)), count)


def beside_onnx_runtime(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    def row(name: str, target: float) -> Row:
        peer = timer.fastest(map(_onnx_runtime(subjects, name), BATCHES))
        result = timer.compare(f"classify, {name}", _ours(subjects, name, 512), ONNX, peer, target)
        if subjects.device == "cpu":
            work = Network.load(subjects.path(name)).multiply_accumulates(with_padding=False)
            result["share_of_peak"] = result["rate"] * work / subjects.peak_rate
        return result

    paper = [row(name, 1.2) for name in PAPER_FLOAT]
    yield from [*paper, geometric_mean("classify, those four", paper, 2)]
    yield from (row(name, 1.5) for name in ("radioml", "vgg10", "bacalhaunet"))


def single_frames(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    for name in ("radioml", *PAPER_FLOAT):
        yield timer.compare(
            f"one frame, {name}",
            _ours(subjects, name, 1),
            ONNX,
            _onnx_runtime(subjects, name)(1),
            1,
        )


def beside_libtorch(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    for name in PAPER_FLOAT:
        reference = _ours(subjects, name, 128, executor="libtorch")
        yield timer.compare(
            f"classify, {name}", _ours(subjects, name, 512), "our LibTorch executor", reference, 1.5
        )


def beside_onednn(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    """Frozen TorchScript keeps weights and activations in oneDNN's own layouts."""
    for name in PAPER_FLOAT:
        planar = subjects.planar(name, max(BATCHES))
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            traced = torchscript.trace(subjects.module(name), planar[:2], check_trace=False)
            run = torch.no_grad()(torchscript.optimize_for_inference(traced))
        peer = timer.fastest(Work(partial(run, planar[:count]), count) for count in BATCHES)
        yield timer.compare(f"classify, {name}", _ours(subjects, name, 512), "oneDNN", peer)


def held_to_avx2(subjects: Subjects, timer: Timer) -> Iterator[Row]:
    """In a process of its own, because the libraries read their limits as they load."""
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        yield {"work": "held to AVX2", "skipped": "this processor has no AVX2"}
        return
    arguments = [
        "bench",
        "--json",
        "--only=libtorch",
        "--device=cpu",
        f"--threads={subjects.threads}",
        f"--rounds={timer.rounds}",
        f"--seconds={timer.seconds}",
    ]
    printed = subprocess.check_output([*GR_AMC, *arguments], env={**os.environ, **AVX2_ONLY})
    for row in json.loads(printed)["rows"]:
        yield {**row, "group": "avx2", "work": f"{row['work']}, AVX2"}
