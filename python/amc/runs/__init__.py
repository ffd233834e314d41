# SPDX-License-Identifier: GPL-3.0-or-later
"""Long runs: shards of work, the progress that keeps them, and the workers that share them."""
