# SPDX-License-Identifier: GPL-3.0-or-later
"""Find the weakest perturbation that fools a model on each frame of a file.

gr_amc attack capture.cf32 --output perturbed.cf32
gr_amc attack frames.hdf5 --method pgd --steps 40 --budget-db -25
"""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..amc_python import Tally, attack
from ..files import is_hdf5, require_free, whole_file
from ..progress import progress_bar
from .arguments import add_input, add_options, add_overwrite, chunk_frames, given, open_input

STATUSES = ("fooled", "held", "already_wrong", "no_gradient", "invalid")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument(
        "--output", type=Path, help="where to write the perturbed samples, as complex float32"
    )
    add_overwrite(parser)
    add_options(parser, "attack", but=["class_sizes"])


def run(args: argparse.Namespace) -> dict[str, Any]:
    if args.output:
        if is_hdf5(args.output):
            raise ValueError(
                f"{args.output}: perturbed samples are written raw, so give a .cf32 name"
            )
        require_free(args.output, args.overwrite, args.file)
    model, source = open_input(args)
    tally, done = Tally(model.labels), 0
    with ExitStack() as stack:
        path = stack.enter_context(whole_file(args.output)) if args.output else os.devnull
        output = stack.enter_context(open(path, "wb"))
        bar = stack.enter_context(progress_bar("attacking", source.count))
        for frames, truth in source.chunks(max(1, chunk_frames(model) // 2)):
            result = attack(model, frames, truth, first_frame=done, **given(args, "attack"))
            tally.add(frames, result, truth)
            output.write(frames + result.perturbation)
            done += len(frames)
            bar.update(len(frames))
        output.write(source.tail())
    return {"method": args.method, "norm": args.norm, **tally.summary()}


def show(result: dict[str, Any]) -> str:
    counts = ", ".join(f"{result[name]} {name}" for name in STATUSES if result[name])
    lines = [f"{result['method']} ({result['norm']}) on {result['frames']} frames: {counts}"]
    if result["labelled"]:
        lines.append(
            "accuracy: {clean_accuracy:.1%} clean, {attacked_accuracy:.1%} attacked".format(
                **result
            )
        )
    elif result["decisions_changed"] is not None:
        lines.append(f"decisions changed: {result['decisions_changed']:.1%}")
    if result["median_psr_db"] is not None:
        lines.append(f"median perturbation power: {result['median_psr_db']:.1f} dB")
    if result["average_robustness"] is not None:
        lines.append(f"average robustness: {result['average_robustness']:.4f}")
    return "\n".join(lines)
