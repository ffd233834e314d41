# SPDX-License-Identifier: GPL-3.0-or-later
"""Textbook signals in NumPy, whose every property is known."""

import numpy as np
from scipy import fft, signal

from .support import gaussian


def psk(order, symbols, spacing, seed=0, excess=0.35):
    """With root-raised-cosine pulses and unit power."""
    values = np.exp(2j * np.pi * np.random.default_rng(seed).integers(order, size=symbols) / order)
    count = round(symbols * spacing)
    bins = np.arange(-symbols, symbols)
    into = np.clip((abs(bins) / symbols - (1 - excess) / 2) / excess, 0, 1)
    spectrum = np.zeros(count, complex)
    spectrum[bins] = fft.fft(values)[bins % symbols] * np.cos(np.pi / 2 * into)
    x = fft.ifft(spectrum)
    return x / np.sqrt(np.mean(abs(x) ** 2))


def received(x, centre, snr_db, spacing, power=None):
    """Moved in frequency, with noise. The SNR is that in a band of 1 / spacing."""
    power = power or np.mean(abs(x) ** 2)
    noise = gaussian(len(x), len(x)) * np.sqrt(power * spacing / 10 ** (snr_db / 10))
    return x * np.exp(2j * np.pi * centre * np.arange(len(x))) + noise


def filtered_noise(seed, count):
    """White, or through a random filter; at times real, with an offset, or in 8 bits."""
    random, x = np.random.default_rng(seed), gaussian(seed, count + 1000)
    cutoff = np.exp(random.uniform(np.log(0.01), np.log(0.9)))
    if seed % 4 == 1:
        x = signal.oaconvolve(x, signal.firwin(random.integers(30, 400), cutoff))[: len(x)]
    elif seed % 4 == 2:
        x = signal.sosfilt(signal.butter(random.integers(1, 9), cutoff, output="sos"), x)
    elif seed % 4 == 3:
        x = signal.sosfilt(signal.ellip(6, 1, 50, cutoff, output="sos"), x)
    x = x[1000:] / x[1000:].std()
    if random.random() < 0.5:
        x = x * np.exp(2j * np.pi * random.random() * np.arange(count))
    if random.random() < 0.3:
        x = x + random.normal()
    if random.random() < 0.3:
        x = np.round(x * random.uniform(3, 30))
    return (x.real if random.random() < 0.25 else x).astype(np.complex64)
