# SPDX-License-Identifier: GPL-3.0-or-later
"""The robustness report of `gr_amc evaluate` and of the probe block."""
