# SPDX-License-Identifier: GPL-3.0-or-later
"""Train a model, plainly or with a defence.

    gr_amc train --output mine.safetensors --time-limit 600
    gr_amc train --from radioml --adversarial pgd --output robust.safetensors
    gr_amc train --network rblresnet --bag 2 --data set.hdf5 --output bag.safetensors

Progress is saved beside the output, and the same command carries on from there.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from ..amc_python import Model, RadioMLFile, generate
from ..files import DataSet
from ..training import combine, train
from .arguments import add_options, count, given

TEST_FRAMES = 960


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, required=True, help="the model file to write")
    parser.add_argument(
        "--frames", type=count, help="how many frames to learn from; otherwise 12e6, or the epochs"
    )
    bagging = parser.add_mutually_exclusive_group()
    bagging.add_argument(
        "--bag",
        type=count,
        default=1,
        help="train this many networks, and bag them by their Lipschitz constants",
    )
    bagging.add_argument(
        "--members", type=Path, nargs="+", help="bag these trained models; nothing is trained"
    )
    add_options(parser, "train", but=["frames"])
    add_options(
        parser, "attack", only=["norm", "budget", "budget_db", "steps", "step_size", "random_start"]
    )


def _test(output: str, args: argparse.Namespace) -> dict[str, Any]:
    """Accuracy on frames that training has not seen."""
    model = Model(output, device=args.device, threads=args.threads)
    if args.data:
        source = DataSet(
            RadioMLFile(args.data),
            model.labels,
            TEST_FRAMES,
            split="test",
            **given(args, "selection"),
        )
        frames, labels = next(source.chunks(TEST_FRAMES))
        what = "frames of the test split"
    else:
        classes = args.classes or model.labels
        snr_label = min(args.snr_labels or [10], key=lambda label: abs(label - 10))
        frames, _ = generate(
            per_class=TEST_FRAMES // len(classes), classes=classes, snr_label=snr_label
        )
        labels = np.resize([model.labels.index(name) for name in classes], len(frames))
        what = f"synthetic frames at SNR label {snr_label:g}"
    accuracy = float(np.mean(model.logits(frames).argmax(1) == labels))
    return {"accuracy": accuracy, "tested_on": f"{len(frames)} {what}"}


def run(args: argparse.Namespace) -> dict[str, Any]:
    options = {**given(args, "attack"), **given(args, "train")}
    if args.members:
        result = combine(args.output, args.members, **options)
    else:
        result = train(args.output, bag=args.bag, **options)
    return {**result, **_test(result["output"], args)}


def show(result: dict[str, Any]) -> str:
    lines = [
        f"wrote {result['output']}: accuracy {result['accuracy']:.1%} on {result['tested_on']}"
    ]
    if not result["complete"]:
        lines.append(
            f"paused after {result['frames']} of {result['planned_frames']} frames: "
            "the same command carries on"
        )
    return "\n".join(lines)
