# SPDX-License-Identifier: GPL-3.0-or-later
"""Small evaluations and reruns of the paper, and a way to interrupt them."""

from contextlib import contextmanager
from unittest import mock

from gnuradio.amc import paper
from gnuradio.amc.paper import experiments, inputs, published
from gnuradio.amc.runs.ledger import Ledger

from .saved import saved
from .support import Linear, gaussian, scratch

FRAMES = gaussian(1, 12, 64)


def evaluation():
    """The arguments of gr_amc, with a model and data of their own, which a test may change."""
    model, data = Linear(gain=0.2).path, saved(scratch("a.cf32"), FRAMES)
    return ["evaluate", "--model", model, "--data", data, "--methods", "grs", "fgsm"]


@contextmanager
def interrupted(after=None):
    """Ctrl-C comes once that many saves are made. It gives the names of what was saved."""
    names, save = [], Ledger.save

    def counted(ledger, tallies):
        save(ledger, tallies)
        names.extend(tallies)
        if after is not None and len(names) >= after:
            raise KeyboardInterrupt

    with mock.patch.object(Ledger, "save", counted):
        yield names


@contextmanager
def small_paper():
    """One linear model stands for every network, a step of PGD for every method."""
    linear = Linear(24, 1024, gain=0.03)
    rows = {cell.network for table in published.TABLES.values() for cell in table}
    subjects = {row: inputs.Subject(linear.path, None) for row in sorted(rows)}
    methods = dict.fromkeys(experiments.METHODS, {"method": "pgd", "steps": 1, "budget": 0.05})
    with (
        mock.patch.object(paper, "prepare_models", return_value=(subjects, ["one"])) as prepare,
        mock.patch.object(paper.page, "_plot", return_value=""),
        mock.patch.dict(experiments.METHODS, methods),
    ):
        yield prepare
