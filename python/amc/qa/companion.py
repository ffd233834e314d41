# SPDX-License-Identifier: GPL-3.0-or-later
"""Companion's library of blocks, with ours from this checkout."""

import inspect
import os

from gnuradio import gr
from gnuradio.grc.core.Config import Config
from gnuradio.grc.core.platform import Platform

from .support import ROOT


def companion():
    os.environ["GRC_BLOCKS_PATH"] = str(ROOT / "grc")
    takes_prefix = "install_prefix" in inspect.signature(Config).parameters  # not in 3.10.5
    prefix = {"install_prefix": gr.prefix()} if takes_prefix else {}
    platform = Platform(version=gr.version(), prefs=gr.prefs(), **prefix)
    platform.build_library()
    return platform
