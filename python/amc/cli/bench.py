# SPDX-License-Identifier: GPL-3.0-or-later
"""Time gr-amc beside its peers, in one run and with the same threads.

    gr_amc bench --checkpoints RBLResNet/
    gr_amc bench --only classify channel

`./run peers` installs the peers. One that is missing is named as skipped.
"""

import argparse
import os
from pathlib import Path
from typing import Any

from .arguments import add_options, count

GROUPS = (
    "classify",
    "single",
    "libtorch",
    "avx2",
    "onednn",
    "exported",
    "search",
    "attacks",
    "blocks",
    "channel",
    "tuner",
    "training",
    "scaling",
    "sharing",
    "readers",
    "start",
    "interfaces",
    "cuda",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--only",
        nargs="+",
        choices=GROUPS,
        default=[g for g in GROUPS if g != "libtorch"],
        metavar="GROUP",
        help=", ".join(GROUPS),
    )
    parser.add_argument(
        "--checkpoints",
        type=Path,
        default=os.environ.get("AMC_TEST_DATA"),
        help="a folder with the paper's checkpoints; otherwise only the default model is attacked",
    )
    parser.add_argument(
        "--rounds", type=count, default=3, help="turns that each side takes (default: 3)"
    )
    parser.add_argument(
        "--seconds", type=float, default=0.5, help="the least length of a turn (default: 0.5)"
    )
    add_options(parser, "model", only=["device", "threads"])


def run(args: argparse.Namespace) -> dict[str, Any]:
    if not args.seconds > 0:
        raise ValueError(f"seconds is {args.seconds}: give more than 0")
    from ..bench import run_groups

    return run_groups(
        args.only, args.checkpoints, args.device, args.threads, args.rounds, args.seconds
    )


def _line(row: dict[str, Any]) -> str:
    if "skipped" in row:
        return f"{row['work']:<40}skipped: {row['skipped']}"
    line = f"{row['work']:<40}" + (
        f"{row['rate']:>11,.1f} {row['unit']:<9}" if "rate" in row else " " * 21
    )
    if "ratio" in row:
        line += f"{row['ratio']:>6.2f}x ({row['low']:.2f} to {row['high']:.2f}) {row['peer']}"
    if row.get("target"):
        line += (
            f"; target {row['target']:.3g}x {'met' if row['ratio'] >= row['target'] else 'MISSED'}"
        )
    if "share_of_peak" in row:
        line += f"; {row['share_of_peak']:.0%} of peak"
    return line


def show(result: dict[str, Any]) -> str:
    head = (
        "{processor}, {threads} threads, {device}, {executor} executor, {precision}; "
        "CPU peak {peak_gflops:.0f} GFLOP/s"
    ).format(**result["machine"])
    return "\n".join([head, *map(_line, result["rows"])])
