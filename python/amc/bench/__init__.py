# SPDX-License-Identifier: GPL-3.0-or-later
"""Times gr-amc beside its peers. The speed targets live here, never in tests."""

import platform
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch

from . import (
    attacks,
    classifying,
    converted,
    cuda,
    flowgraphs,
    interfaces,
    readers,
    scaling,
    training,
    tuning,
)
from .subjects import Subjects
from .timing import Row, Timer

GROUPS = {
    "classify": classifying.beside_onnx_runtime,
    "single": classifying.single_frames,
    "libtorch": classifying.beside_libtorch,
    "avx2": classifying.held_to_avx2,
    "onednn": classifying.beside_onednn,
    "exported": converted.exported_models,
    "search": attacks.search,
    "attacks": attacks.beside_cleverhans,
    "blocks": flowgraphs.classifier_and_perturbation,
    "channel": flowgraphs.channel,
    "tuner": tuning.beside_the_classifier,
    "training": training.small_network,
    "scaling": scaling.ten_times,
    "sharing": scaling.two_blocks,
    "readers": readers.beside_a_plain_read,
    "start": interfaces.start_up,
    "interfaces": interfaces.each_feature,
    "cuda": cuda.on_the_gpu,
}


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next(
        (line.split(":")[1].strip() for line in lines if line.startswith("model name")),
        platform.machine(),
    )


def run_groups(
    names: list[str],
    checkpoints: Path | None,
    device: str,
    threads: int,
    rounds: int,
    seconds: float,
) -> dict[str, Any]:
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        subjects = Subjects(Path(scratch), checkpoints, device, threads)
        torch.set_num_threads(subjects.threads)
        for name in names:
            print(f"timing {name}", file=sys.stderr, flush=True)
            try:
                rows += [
                    {"group": name, **row} for row in GROUPS[name](subjects, Timer(rounds, seconds))
                ]
            except ModuleNotFoundError as missing:
                rows.append(
                    {"group": name, "work": name, "skipped": f"{missing.name} is not installed"}
                )
        model = subjects.model("radioml")
        machine = {
            "processor": _processor(),
            "threads": subjects.threads,
            "device": "cpu" if model.device == "cpu" else torch.cuda.get_device_name(model.device),
            "executor": model.executor,
            "precision": model.precision,
            "peak_gflops": 2e-9 * subjects.peak_rate,
        }
    return {"machine": machine, "rows": rows}
