# SPDX-License-Identifier: GPL-3.0-or-later
"""An X server without a monitor."""

import atexit
import os
import shutil
import subprocess
import unittest
from functools import cache

needs_screen = unittest.skipUnless(shutil.which("Xvfb"), "Xvfb is not installed")


@cache
def use_screen():
    """Starts Xvfb, and points this process and its children at it."""
    command = "Xvfb -displayfd 1 -nolisten tcp -screen 0 1600x1200x24".split()
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    atexit.register(server.terminate)
    os.environ.update(
        DISPLAY=f":{int(server.stdout.readline())}", QT_QPA_PLATFORM="xcb", GDK_BACKEND="x11"
    )
