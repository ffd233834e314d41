# SPDX-License-Identifier: GPL-3.0-or-later
"""Kills commands at random moments, and compares what they end with to an unbroken run's.

python -m qa.kills [KILLS [COMMAND...]], from python/amc.
"""

import hashlib
import json
import random
import shutil
import subprocess
import sys
import time

from .processes import finish, start
from .support import scratch

# The output's name, and the other arguments.
COMMANDS = {
    "evaluate": (
        "report",
        "--model radioml --frames 8 --classes BPSK FM --shard-frames 2 --methods grs fgsm "
        "--threads 1 --device cpu",
    ),
    "train": (
        "a.safetensors",
        "--profile radioml --frames 4800 --batch 16 --save-every 0.1 --threads 1 --device cpu",
    ),
    "generate": ("a.hdf5", "--profile radioml --per-class 100"),
}


def _contents(path):
    """What must be the same in any run."""
    if path.suffix == ".json":
        return json.loads(path.read_bytes())["results"]
    if path.suffix == ".hdf5":  # its header has the time
        import h5py

        with h5py.File(path) as file:
            return [hashlib.sha256(file[name][:]).digest() for name in "XYZ"]
    return hashlib.sha256(path.read_bytes()).digest()


def _finished_files(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    unfinished = ".partial", ".progress", ".progress-journal", ".lock"
    return {p.name: _contents(p) for p in files if p.suffix not in unfinished}


def survive(command, name, arguments, kills, seed=0):
    """Returns how many runs ended, and how many kills left progress to carry on from."""
    folder, draw = scratch(name).parent, random.Random(seed)

    def begin():
        return start(command, *arguments, "--output", folder / name)

    began = time.monotonic()
    finish(begin())
    longest, expected = 0.6 * (time.monotonic() - began), _finished_files(folder)
    ended, resumed, is_done = 0, 0, True
    while kills > 0 or not is_done:
        if is_done:
            shutil.rmtree(folder), folder.mkdir()
        began, process = time.monotonic(), begin()
        try:
            finish(process, draw.uniform(0, longest) if kills > 0 else 3600)
            if is_done:  # a whole run was that quick: the machine is less busy now
                longest = 0.6 * (time.monotonic() - began)
        except subprocess.TimeoutExpired:
            process.kill(), process.communicate()
            kills -= 1
        found, goes_on = _finished_files(folder), any(folder.rglob("*.progress"))
        if any(contents != expected.get(file) for file, contents in found.items()):
            raise AssertionError(f"{command} left a file that looks complete, and differs")
        is_done = found == expected and not goes_on
        if process.returncode == 0 and not is_done:
            raise AssertionError(f"{command} ended without all its files")
        ended, resumed = ended + is_done, resumed + goes_on
    return ended, resumed


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 50
    for command in sys.argv[2:] or COMMANDS:
        name, arguments = COMMANDS[command]
        ended, resumed = survive(command, name, arguments.split(), count)
        print(
            f"{command}: {count} kills, of which {resumed} left progress; "
            f"{ended} runs ended, all as the unbroken one",
            flush=True,
        )
