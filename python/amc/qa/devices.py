# SPDX-License-Identifier: GPL-3.0-or-later
"""Synthetic captures in the manner of real links, in NumPy, apart from the generator."""

import numpy as np
from scipy import signal

from .plain_signals import psk
from .support import gaussian

LABELS = {
    "remote": {"OOK"},
    "sensor": {"2FSK", "GMSK"},
    "satellite": {"BPSK"},
    "voice": {"FM"},
    "broadcast": {"FM"},
}


def _log_uniform(random, low, high):
    return np.exp(random.uniform(np.log(low), np.log(high)))


def _dongle(random, packets, width):
    """Packets between silences, in 8 bits, with an offset and the band's edges rolled off."""
    parts = []
    for packet in packets:
        parts += [np.zeros(min(int(len(packet) * _log_uniform(random, 0.1, 4)), 400_000)), packet]
    x = np.concatenate([*parts, np.zeros(len(packets[0]) // 3)])[: 1 << 20]
    centre = random.choice([random.normal() * width, random.uniform(-0.3, 0.3)])
    x = x * np.exp(2j * np.pi * (centre * np.arange(len(x)) + random.random()))
    deviation = min(0.5, 10 ** (-random.uniform(16, 45) / 20) / np.sqrt(width))
    x = signal.lfilter([0.1, 0.8, 0.1], 1, x + deviation * gaussian(len(x), len(x)))
    x = (x + _log_uniform(random, 0.01, 0.4) * (1 - 0.5j)) * _log_uniform(random, 8, 200)
    return np.clip(np.round(x.view(float)), -128, 127).view(complex)


def _remote(random):
    chip, bits = (
        int(_log_uniform(random, 20, 600)),
        random.integers(2, size=random.integers(12, 64)),
    )
    codes = [
        ([1, 0, 0, 0], [1, 1, 1, 0]),
        ([1, 0], [0, 1]),
        ([1, 0, 0], [1, 0, 0, 0, 0]),
        ([0], [1]),
    ]
    code = codes[random.integers(4)]
    on = np.repeat(np.concatenate([[1, 0] * random.integers(1, 9), *(code[b] for b in bits)]), chip)
    phases = random.random(len(on))[np.cumsum(np.diff(on, prepend=0) > 0)] * random.integers(2)
    packet = signal.lfilter([8 / chip], [1, 8 / chip - 1], on) * np.exp(2j * np.pi * phases)
    return _dongle(random, [packet] * random.integers(1, 5), 1 / chip)


def _sensor(random):
    index, packets = _log_uniform(random, 0.5, 10), []
    spacing = int(_log_uniform(random, 6, 60) * (1 + index))
    window = signal.windows.gaussian(2 * spacing + 1, spacing * random.choice([0.01, 0.265]))
    for _ in range(random.integers(1, 4)):
        bits = np.r_[
            [1, -1] * random.integers(8, 33), random.choice([-1, 1], random.integers(48, 300))
        ]
        frequency = signal.oaconvolve(np.repeat(bits, spacing), window / window.sum(), "same")
        packets.append(np.exp(1j * np.pi * index / spacing * np.cumsum(frequency)))
    return _dongle(random, packets, (1 + index) / spacing)


def _satellite(random):
    """A sideband receiver's audio, with Doppler and fading."""
    spacing, carrier, passed = [(40, 1500, (250, 2900)), (5, 12000, (1500, 23000))][
        random.integers(2)
    ]
    x = psk(
        2,
        int(random.uniform(1, 5) * 48000 / spacing),
        spacing,
        random.integers(1000),
        random.uniform(0.3, 1),
    )
    x = np.r_[np.zeros(random.integers(2) * 70_000), x, np.zeros(random.integers(2) * 50_000)]
    time = np.arange(len(x)) / 48000
    x = x * np.exp(2j * np.pi * time * (carrier + random.uniform(-25, 25) * time))
    x = x * (1 + 0.3 * np.sin(time * random.uniform(0, 4)))
    x = x + gaussian(len(x), len(x)) * np.sqrt(spacing / 10 ** (random.uniform(6, 20) / 10))
    return signal.sosfilt(signal.butter(6, passed, "band", fs=48000, output="sos"), x.real)


def _sound(random, count, rate, lowest, highest):
    sound = signal.sosfilt(
        signal.butter(2, [lowest, highest], "band", fs=rate, output="sos"),
        random.standard_normal(count),
    )
    sound *= np.maximum(0.05, 0.6 + np.sin(np.arange(count) / rate * random.uniform(10, 30)))
    return np.clip(sound / sound.std() / 2.5, -1, 1)


def _voice(random):
    rate = random.choice([48e3, 250e3])
    time = np.arange(int(1.2 * rate)) / rate
    frequency = random.choice([2500, 5000]) * _sound(random, len(time), rate, 300, 1500)
    frequency += random.choice([0, 500]) * np.sin(2 * np.pi * 100 * time)
    return _dongle(random, [np.exp(2j * np.pi * np.cumsum(frequency) / rate)], 1e4 / rate)


def _broadcast(random):
    """Stereo stations side by side, at 2.4 MS/s."""
    time, x = np.arange(300_000) / 2.4e6, 0
    for offset in random.choice(np.arange(-2, 3) * 4e5, random.integers(1, 4), replace=False):
        both, apart = (_sound(random, len(time), 2.4e6, 80, 4000) for _ in range(2))
        pilot = 2 * np.pi * 19e3 * time
        frequency = 75e3 * (0.7 * both + 0.2 * apart * np.sin(2 * pilot) + 0.09 * np.sin(pilot))
        x = x + _log_uniform(random, 0.3, 1) * np.exp(
            2j * np.pi * np.cumsum(frequency + offset) / 2.4e6
        )
    return np.round(30 * (x + 0.2 + gaussian(1, len(time)) * _log_uniform(random, 0.03, 0.25)))


def capture(kind, seed):
    return globals()[f"_{kind}"](np.random.default_rng(seed)).astype(np.complex64)
