# SPDX-License-Identifier: GPL-3.0-or-later
"""The figures of arXiv:2409.11454, and the names of its authors' checkpoints."""

from typing import NamedTuple


class Recipe(NamedTuple):
    checkpoint: str
    network: str
    adversarial: str = ""


SECOND_MEMBER = "RBLResNet, second run"
BAG = "RBLResNet-Bag2"

RECIPES = {
    "Lightweight": Recipe("LIGHTWEIGHT", "lightweight"),
    "MCNet": Recipe("MC_net_10blocks_v2", "mcnet"),
    "LResNet": Recipe("LRESNET_MS5", "lresnet"),
    "RBLResNet": Recipe("RBLResNet18A_MS", "rblresnet"),
    "RMLResNet": Recipe("RMLRESNET", "rmlresnet"),
    "MCNet, FGSM-trained": Recipe("MCNET10_ADV_FGSM", "mcnet", "fgsm"),
    "MCNet, PGD-trained": Recipe("MCNET10_ADV_PGD", "mcnet", "pgd"),
    "RMLResNet, FGSM-trained": Recipe("RMLRESNET_ADV_FGSM", "rmlresnet", "fgsm"),
    "RMLResNet, PGD-trained": Recipe("RMLRESNET_ADV_PGD", "rmlresnet", "pgd"),
    "LResNet, FGSM-trained": Recipe("LRESNET_ADV_FGSM", "lresnet", "fgsm"),
    SECOND_MEMBER: Recipe("RBLResNet18A_MS_2", "rblresnet"),
}

BUDGET, TOL = 0.05, 1e-4  # in standardised units
BATCH = 128
SNR_LABEL = 10
SNR_LABELS = range(0, 21, 2)

# Accuracy in % under GRS, FGSM, PGD and CW; robustness under GRS and CW; seconds a batch.
_TABLE_1 = {
    "Lightweight": (
        (23.434, 32.245, 30.417, 29.945),
        (0.0300, 0.3102),
        (6.966, 0.036, 0.294, 14.871),
    ),
    "MCNet": ((13.038, 17.874, 16.228, 14.745), (0.0346, 0.3177), (11.001, 0.045, 0.518, 23.090)),
    "LResNet": ((24.072, 33.168, 31.616, 32.985), (0.0339, 0.3105), (7.392, 0.035, 0.362, 16.926)),
    "RBLResNet": (
        (47.535, 49.941, 61.719, 70.23),
        (0.0357, 0.3060),
        (13.162, 0.073, 0.847, 34.344),
    ),
    "RMLResNet": ((27.982, 45.405, 17.074, 6.645), (0.0368, 0.3154), (8.642, 0.039, 0.409, 19.261)),
    "MCNet, FGSM-trained": (
        (36.013, 36.732, 49.084, 40.715),
        (0.0355, 0.3144),
        (7.615, 0.045, 0.519, 22.694),
    ),
    "MCNet, PGD-trained": (
        (27.669, 31.006, 37.716, 32.416),
        (0.0326, 0.3188),
        (10.244, 0.045, 0.519, 23.017),
    ),
    "RMLResNet, FGSM-trained": (
        (45.848, 51.571, 51.449, 29.043),
        (0.0370, 0.3176),
        (6.050, 0.037, 0.402, 18.702),
    ),
    "RMLResNet, PGD-trained": (
        (36.298, 37.748, 44.231, 26.291),
        (0.0339, 0.3248),
        (8.350, 0.037, 0.400, 20.017),
    ),
    "LResNet, FGSM-trained": (
        (30.986, 33.603, 36.854, 36.371),
        (0.0324, 0.3094),
        (7.095, 0.040, 0.383, 16.571),
    ),
    BAG: ((47.661, 53.668, 59.963, 76.789), (0.0357, 0.3061), (12.701, 0.077, 1.733, 75.433)),
}
_SIGN_STEP_ROBUSTNESS = 0.0358  # every FGSM and PGD entry

# Robustness at each of SNR_LABELS, times 10,000.
_TABLE_2 = {
    "LResNet": (152, 183, 206, 229, 255, 339, 318, 325, 334, 330, 336),
    "RBLResNet": (238, 263, 293, 320, 334, 356, 354, 355, 350, 357, 360),
}
_TABLE_2_SIGN_STEP = (250, 271, 296, 323, 340, 357, 359, 362, 364, 363, 365)

# Accuracy in % and seconds, each under bisection and GRS.
_TABLE_3 = {
    "Lightweight": ((23.639, 23.434), (8.369, 6.966)),
    "MCNet": ((13.236, 13.038), (13.237, 11.001)),
    "LResNet": ((24.072, 24.012), (9.369, 7.392)),
    "RBLResNet": ((47.535, 46.936), (14.937, 13.162)),
    "RMLResNet": ((28.124, 27.982), (9.867, 8.642)),
}


class Cell(NamedTuple):
    network: str
    method: str
    measure: str
    snr_label: int = SNR_LABEL


def _tables() -> dict[str, dict[Cell, float | None]]:
    first: dict[Cell, float | None] = {}
    for network, (accuracy, (grs, cw), seconds) in _TABLE_1.items():
        robustness = (grs, _SIGN_STEP_ROBUSTNESS, _SIGN_STEP_ROBUSTNESS, cw)
        for i, method in enumerate(("GRS", "FGSM", "PGD", "CW")):
            first[Cell(network, method, "accuracy")] = accuracy[i] / 100
            first[Cell(network, method, "robustness")] = robustness[i]
            first[Cell(network, method, "seconds")] = seconds[i]

    second: dict[Cell, float | None] = {}
    figure: dict[Cell, float | None] = {}
    for network, row in _TABLE_2.items():
        for method in ("GRS", "FGSM", "PGD"):
            for label, value in zip(
                SNR_LABELS, row if method == "GRS" else _TABLE_2_SIGN_STEP, strict=True
            ):
                second[Cell(network, method, "robustness", label)] = value / 10_000
                # The paper plots these, and gives numbers only for Table I's SNR.
                plotted = Cell(network, method, "accuracy", label)
                figure[plotted] = first.get(plotted)

    third: dict[Cell, float | None] = {}
    for network, (percent, times) in _TABLE_3.items():
        for i, method in enumerate(("Bisection", "GRS")):
            third[Cell(network, method, "accuracy")] = percent[i] / 100
            third[Cell(network, method, "seconds")] = times[i]
    return {"table1": first, "table2": second, "table3": third, "figure1": figure}


TABLES = _tables()
