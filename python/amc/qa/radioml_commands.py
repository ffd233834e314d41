# SPDX-License-Identifier: GPL-3.0-or-later
"""gr_amc with the model `radioml`, which takes a recording's frames as they lie."""

from . import commands


def _with_model(command, *arguments):
    wants = command in ("classify", "attack") and "--model" not in arguments
    return command, *arguments, *(["--model", "radioml"] * wants)


def run_command(*arguments):
    return commands.run_command(*_with_model(*arguments))


def gr_amc(*arguments):
    return commands.gr_amc(*_with_model(*arguments))
