# SPDX-License-Identifier: GPL-3.0-or-later
"""Name the modulation of a recording, or score a model on a data set.

gr_amc classify capture.sigmf-meta
gr_amc classify captures/ --label-map wbfm=FM
gr_amc classify GOLD_XYZ_OSC.0001_1024.hdf5 --split test --snr-labels 10
"""

import argparse
from typing import Any

import numpy as np

from ..progress import progress_bar
from .arguments import add_input, add_options, chunk_frames, open_input, warning_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add_options(parser, "classifier", only=["min_confidence"])


def run(args: argparse.Namespace) -> dict[str, Any]:
    if not 0 <= args.min_confidence <= 1:
        raise ValueError(f"min_confidence is {args.min_confidence}: give a probability from 0 to 1")
    model, source = open_input(args)
    labels = model.labels
    shares, counts = np.zeros(len(labels)), np.zeros(len(labels), int)
    right = labelled = 0
    with progress_bar("classifying", source.count) as bar:
        for frames, truth in source.chunks(chunk_frames(model)):
            logits = model.logits(frames)
            valid = np.isfinite(logits).all(1)
            logits = logits[valid]
            odds = np.exp(logits - logits.max(1, keepdims=True))
            shares += (odds / odds.sum(1, keepdims=True)).sum(0)
            counts += np.bincount(logits.argmax(1), minlength=len(labels))
            if truth is not None:
                right += int(np.sum(logits.argmax(1) == truth[valid]))
                labelled += int(np.sum(truth[valid] >= 0))
            bar.update(len(frames))
    total = int(counts.sum())
    if total == 0:
        raise ValueError(f"every frame of {args.file} is NaN, infinite or all zero")
    best, confidence = labels[shares.argmax()], float(shares.max() / total)
    result = {
        "label": best if confidence >= args.min_confidence else "unknown",
        "best": best,
        "confidence": confidence,
        "frames": source.count,
        "invalid": source.count - total,
        "labelled": labelled,
        "true_classes": int(np.count_nonzero(source.frames.label_counts)),
        **source.remarks(),
        "counts": {
            labels[i]: int(counts[i]) for i in np.argsort(-counts, kind="stable") if counts[i]
        },
    }
    return {**result, "accuracy": right / labelled} if labelled else result


def show(result: dict[str, Any]) -> str:
    lines = ["{label} ({confidence:.0%} for {best} over {frames} frames)".format(**result)]
    if "accuracy" in result:
        # One label for frames of many classes would mean nothing.
        lines = lines if result["true_classes"] == 1 else []
        lines.append("accuracy {accuracy:.1%} on {labelled} frames".format(**result))
    lines += [f"  {label:<12}{frames:>9}" for label, frames in result["counts"].items()]
    if result["invalid"]:
        lines.append(f"{result['invalid']} frames were NaN, infinite or all zero")
    if result["unused_samples"]:
        lines.append(f"{result['unused_samples']} samples make no whole frame")
    return "\n".join(lines + warning_lines(result))
