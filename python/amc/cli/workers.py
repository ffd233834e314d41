# SPDX-License-Identifier: GPL-3.0-or-later
"""The arguments that spread a command over workers."""

import argparse

from .arguments import count


def add_workers(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("scaling out, with Dask").add_mutually_exclusive_group()
    group.add_argument(
        "--workers",
        type=count,
        metavar="N",
        help="start this many worker processes on this machine, each with a GPU if there are any",
    )
    group.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="use the workers of this Dask scheduler, which must see the same files",
    )
