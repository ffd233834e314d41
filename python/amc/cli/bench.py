# SPDX-License-Identifier: GPL-3.0-or-later
"""x"""
def add_arguments(parser): pass
