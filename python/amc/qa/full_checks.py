# SPDX-License-Identifier: GPL-3.0-or-later
"""The comparisons that the docs quote. They take minutes on a GPU, and hours without.

cd python/amc && ../../run python -m qa.full_checks [CHECK...]
"""

import json
import sys

import numpy as np
from gnuradio import amc
from gnuradio.amc.reference.networks import NETWORKS

from . import minimal_oracles, oracles


def show(*what, figures):
    print(*what, json.dumps(figures, default=float), flush=True)


def networks():
    for name in NETWORKS:
        show("network", name, figures=oracles.compare_network(name, *oracles.oracle_frames(40)))


def search():
    frames, labels = oracles.oracle_frames(20)
    for name in NETWORKS:
        show("search linf", name, figures=oracles.compare_search(name, frames, labels, "linf"))
    show(
        "search l2 rmlresnet",
        figures=oracles.compare_search("rmlresnet", frames, labels, "l2", 4e-3),
    )


def cleverhans():
    frames, labels = oracles.oracle_frames(40)
    for name in [name for name in NETWORKS if "-" not in name]:
        show("accuracy", name, figures=oracles.compare_descent(name, frames, labels))
        show("cw median", name, figures=oracles.compare_cw(name, frames[:240]))


def minimal():
    for name in ("lightweight", "mcnet", "lresnet", "rmlresnet"):
        few, many = oracles.oracle_frames(1), oracles.oracle_frames(4)
        show("under grs", name, figures=minimal_oracles.below_grs(name, *many))
        show("ddn", name, figures=minimal_oracles.compare_ddn(name, few[0][::2], few[1][::2]))
        show("apgd", name, figures=minimal_oracles.compare_apgd(name, *many))


def robustness():
    frames, labels = oracles.oracle_frames(40)
    for name in [*amc.shipped_models(), *NETWORKS]:
        model = amc.Model(oracles.imported(name) if name in NETWORKS else name)
        clean = np.mean(model.logits(frames).argmax(1) == labels)
        show(
            "robustness",
            name,
            figures={
                "clean": clean,
                "attacked": oracles.accuracy_under_attack(model, frames, labels),
            },
        )


def precision():
    for name in [*amc.shipped_models(), "lightweight", "mcnet", "lresnet", "rmlresnet"]:
        path = oracles.imported(name) if name in NETWORKS else name
        model, exact = amc.Model(path), amc.Model(path, precision="float32", executor="libtorch")
        count = differ = 0
        for snr_label in range(-20, 31, 2):
            frames, _ = amc.generate(
                "radioml", per_class=161, snr_label=snr_label, first_frame=count
            )
            logits = exact.logits(frames)
            second, first = np.sort(logits, 1)[:, -2:].T
            differ += np.sum(
                (model.logits(frames).argmax(1) != logits.argmax(1)) & (first - second > 1e-3)
            )
            count += len(frames)
        result = amc.attack(model, frames[:480])
        fooled = result.status == "fooled"
        on_cpu = amc.Model(path, device="cpu", precision="float32", executor="libtorch")
        again = on_cpu.logits((frames[:480] + result.perturbation)[fooled]).argmax(1)
        figures = {
            "frames": count,
            "differ": differ,
            "fooled": fooled.sum(),
            "unconfirmed": np.sum(again == result.clean[fooled]),
        }
        show("precision", name, model.device, model.precision, figures=figures)


if __name__ == "__main__":
    checks = {
        check.__name__: check
        for check in (networks, search, cleverhans, minimal, robustness, precision)
    }
    for chosen in sys.argv[1:] or checks:
        checks[chosen]()
