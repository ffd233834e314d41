# SPDX-License-Identifier: GPL-3.0-or-later
"""The gr_amc command. Each subcommand is a module with add_arguments, run and show."""

import argparse
import sys
from typing import NoReturn

from ..amc_python import VERSIONS
from ..files import to_json
from . import attack, bench, classify, doctor, evaluate, generate, import_model, paper, train

COMMANDS = {
    "classify": classify,
    "attack": attack,
    "evaluate": evaluate,
    "generate": generate,
    "train": train,
    "import": import_model,
    "paper": paper,
    "bench": bench,
    "doctor": doctor,
}
EXAMPLES = """examples:
  gr_amc classify capture.sigmf-meta
  gr_amc evaluate --model mine.safetensors --data captures/
  gr_amc attack --help
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="gr_amc",
        description="Classify modulation, and test how easily a classifier is fooled.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gr-amc {VERSIONS['gr-amc']}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        doc = module.__doc__ or ""
        command = commands.add_parser(
            name,
            help=doc.splitlines()[0],
            description=doc,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def main(arguments: list[str] | None = None) -> int:
    args = _parser().parse_args(arguments)
    command = COMMANDS[args.command]
    try:
        result = command.run(args)
    except KeyboardInterrupt:
        print(f"gr_amc {args.command}: interrupted", file=sys.stderr)
        return 130
    except (ValueError, OSError, RuntimeError, MemoryError, ImportError) as error:
        # LibTorch follows its messages with a stack trace.
        cause = (str(error) or type(error).__name__).splitlines()[0]
        print(f"gr_amc {args.command}: {cause}", file=sys.stderr)
        return 1
    print(to_json(result) if args.json else command.show(result))
    if result.get("failure"):
        print(f"gr_amc {args.command}: {result['failure']}", file=sys.stderr)
        return 3
    return 0
