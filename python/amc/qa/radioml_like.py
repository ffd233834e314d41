# SPDX-License-Identifier: GPL-3.0-or-later
"""Frames that resemble RadioML 2018.01A, by the measured model in docs/signals.md.

A slow NumPy oracle.
"""

import numpy as np
from scipy.signal import fftconvolve, firwin

CLASSES = (
    "OOK 4ASK 8ASK BPSK QPSK 8PSK 16PSK 32PSK 16APSK 32APSK 64APSK 128APSK 16QAM 32QAM 64QAM "
    "128QAM 256QAM AM-SSB-WC AM-SSB-SC AM-DSB-WC AM-DSB-SC FM GMSK OQPSK"
).split()
OVERALL_DEVIATION = 1.5  # the paper's networks expect frames divided by this
SPS, LENGTH, SPAN = 8, 1024, 2448
LOW_PASS = firwin(64, 1 / SPS)


def rings(points, radii):
    return np.concatenate(
        [
            r * np.exp(2j * np.pi * (np.arange(n) + 0.5) / n)
            for n, r in zip(points, radii, strict=True)
        ]
    )


def qam(side, corner=np.inf):
    levels = np.arange(1 - side, side, 2)
    grid = (levels[:, None] + 1j * levels).ravel()
    return grid[(abs(grid.real) < corner) | (abs(grid.imag) < corner)]


CONSTELLATIONS = {
    "OOK": np.arange(2), "4ASK": np.arange(4), "8ASK": np.arange(8),
    **{name: rings([2 << i], [1]) for i, name in enumerate(CLASSES[3:8])},
    "16APSK": rings([4, 12], [1, 2.57]),
    "32APSK": rings([4, 12, 16], [1, 2.53, 4.3]),
    "64APSK": rings([4, 12, 20, 28], [1, 2.4, 4.3, 7]),
    "128APSK": rings([16] * 5 + [48], [1, 1.715, 2.118, 2.681, 2.75, 3.819]),
    "16QAM": qam(4), "32QAM": qam(6, 4), "64QAM": qam(8), "128QAM": qam(12, 8), "256QAM": qam(16),
}  # fmt: skip


def root_raised_cosine(roll_off):
    t = np.arange(-8 * SPS, 8 * SPS + 1) / SPS + 1e-7
    a = roll_off
    return (np.sin(np.pi * t * (1 - a)) + 4 * a * t * np.cos(np.pi * t * (1 + a))) / (
        np.pi * t * (1 - (4 * a * t) ** 2)
    )


def baseband(name, rng):
    def shaped(alphabet, pulse):
        impulses = np.zeros(SPAN, complex)
        impulses[::SPS] = rng.choice(alphabet, SPAN // SPS)
        return fftconvolve(impulses, pulse, "same")

    def message(bandwidth):
        m = fftconvolve(rng.standard_normal(SPAN), firwin(257, bandwidth), "same")
        return m / m.std()

    pulse = root_raised_cosine(rng.uniform(0.3, 0.7))
    if name in CONSTELLATIONS:
        return shaped(CONSTELLATIONS[name], pulse)
    if name == "OQPSK":
        rail = shaped([-1, 1], pulse)
        return (
            rail
            + 1j
            * np.fft.ifft(np.fft.fft(rail) * np.exp(-2j * np.pi * np.fft.fftfreq(SPAN) * 11.3)).real
        )
    if name == "GMSK":
        gauss = np.exp(-2 * (np.pi * 0.35 * np.arange(-16, 17) / SPS) ** 2 / np.log(2))
        return np.exp(
            0.637j
            * np.pi
            * np.cumsum(shaped([-1, 1], np.convolve(gauss / gauss.sum(), np.ones(SPS) / SPS)).real)
        )
    if name == "FM":
        return np.exp(2j * np.pi * np.cumsum(1 / 32 + 0.0026 * message(0.03)))
    if "DSB" in name:
        return (1 + (0.06 if name.endswith("WC") else 0.09) * message(0.01)) * np.cos(
            2 * np.pi * np.arange(SPAN) / 32
        )
    return 1 + (0.07 if name.endswith("WC") else 0.11) * message(0.01)


def frame(name, snr_label_db, rng):
    start = 100 + rng.integers(16)
    x = fftconvolve(baseband(name, rng), LOW_PASS, "same")[start : start + 2 * LENGTH]
    x = x * np.exp(2j * np.pi * (rng.uniform() + rng.normal(0, 3.3e-5) * np.arange(len(x))))
    x = x / (np.sqrt(np.mean(abs(x) ** 2)) if "SSB" in name else x.std())
    noise = rng.normal(0, 0.5**0.5, (len(x), 2)) @ [1, 1j]
    x = x + noise * 10 ** (-(2 * snr_label_db + 0.8) / 20)
    x = (x / x.std())[:LENGTH]
    return np.stack([x.real, x.imag])


def frames(per_class, snr_label_db, seed, classes=CLASSES):
    """Float32 frames, [n, 2, 1024], at the data set's own scale, and their class indices."""
    rng = np.random.default_rng(seed)
    names = list(classes) * per_class
    x = np.array([frame(name, snr_label_db, rng) for name in names], np.float32)
    return x, np.array([CLASSES.index(name) for name in names])
