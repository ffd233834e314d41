# SPDX-License-Identifier: GPL-3.0-or-later
"""Convert a checkpoint of one of the paper's networks to a model file.

    gr_amc import RMLRESNET.pth --network rmlresnet --output rml.safetensors

No code in the checkpoint is run. The model takes frames at RadioML's own scale.
"""

import argparse
from pathlib import Path
from typing import Any

from ..amc_python import network_names
from ..checkpoints import import_checkpoint
from ..files import require_free
from .arguments import add_overwrite


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="a .pth file")
    parser.add_argument(
        "--network", choices=network_names(), help="otherwise it is found from the weights"
    )
    parser.add_argument("--output", type=Path, required=True, help="the model file to write")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    require_free(args.output, args.overwrite, args.checkpoint)
    return {
        "network": import_checkpoint(args.checkpoint, args.output, args.network),
        "output": str(args.output),
    }


def show(result: dict[str, Any]) -> str:
    return f"wrote {result['network']} to {result['output']}"
