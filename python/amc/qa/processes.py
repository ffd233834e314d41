# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs gr_amc as a process of its own, which can be killed."""

import json
import subprocess
import sys
import time

import psutil

from .support import ROOT


def start(*arguments, **options):
    command = [sys.executable, ROOT / "apps" / "gr_amc", *arguments, "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(list(map(str, command)), **pipes, **options)


def finish(process, seconds=3600):
    out, err = process.communicate(timeout=seconds)
    if process.returncode != 0:
        raise AssertionError(err)
    return json.loads(out)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"that did not happen within {seconds} s")
        time.sleep(0.002)
    return found


def workers_of(pid):
    children = psutil.Process(pid).children(recursive=True)
    return [c for c in children if c.status() != "zombie" and "spawn_main" in str(c.cmdline())]
