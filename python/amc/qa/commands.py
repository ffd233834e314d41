# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs gr_amc in this process, which spares each test the start-up."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout

from gnuradio.amc.cli import main


def run_command(*arguments):
    """The exit status, standard output and standard error."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return status, out.getvalue(), err.getvalue()


def gr_amc(*arguments):
    status, out, err = run_command(*arguments, "--json")
    if status != 0:
        raise AssertionError(err)
    return json.loads(out)
