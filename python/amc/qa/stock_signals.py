# SPDX-License-Identifier: GPL-3.0-or-later
"""Captures of GNU Radio's own modulators, which share no code with our generator."""

import numpy as np
from gnuradio import analog, blocks, digital, gr
from scipy import signal

LABELS = {
    "BPSK": {"BPSK"},
    "QPSK": {"QPSK"},
    "8PSK": {"8PSK"},
    "16QAM": {"16QAM"},
    "64QAM": {"64QAM", "128QAM", "256QAM"},
    "GMSK": {"GMSK", "2FSK"},
    "GFSK": {"GMSK", "2FSK"},
    "OFDM": {"OFDM"},
    "NBFM": {"FM"},
    "WBFM": {"FM"},
    "AM": {"AM-DSB-WC"},
}
CONSTELLATIONS = {
    "BPSK": digital.constellation_bpsk,
    "QPSK": digital.constellation_qpsk,
    "8PSK": digital.constellation_8psk,
    "16QAM": digital.constellation_16qam,
    "64QAM": lambda: digital.qam_constellation(64),
}


def _run(source, *chain):
    top, sink = gr.top_block(), blocks.vector_sink_c()
    top.connect(source, *chain, sink)
    top.run()
    return np.array(sink.data())


def _audio(random, count, rate, highest):
    """Filtered noise, or up to three tones, with a peak of 0.8."""
    tones = random.integers(0, 4) * random.integers(0, 2)
    sound = signal.lfilter(
        signal.firwin(255, [highest / 15, highest], fs=rate, pass_zero=False),
        1,
        random.standard_normal(count),
    )
    if tones:
        turns = np.outer(np.arange(count) / rate, random.uniform(0.1, 1, tones) * highest)
        sound = np.sin(2 * np.pi * (turns + random.random(tones))).sum(1)
    return blocks.vector_source_f(0.8 * sound / abs(sound).max())


def modulated(kind, random, symbols=3000):
    """Samples, and their bandwidth in cycles a sample."""

    def octets(count):
        return blocks.vector_source_b(random.integers(0, 256, count).tolist())

    spacing = int(random.integers(4, 9))
    if kind in CONSTELLATIONS:
        points, excess = CONSTELLATIONS[kind]().base(), random.uniform(0.2, 0.5)
        modulator = digital.generic_mod(points, False, spacing, True, excess, False, False)
        x = _run(octets(symbols * points.bits_per_symbol() // 8), modulator)
        return x, (1 + excess) / spacing
    if kind == "GMSK":
        modulator = digital.gmsk_mod(spacing, random.uniform(0.3, 0.5))
        return _run(octets(symbols // 8), modulator), 1 / spacing
    if kind == "GFSK":
        index = random.uniform(0.4, 1.5)
        modulator = digital.gfsk_mod(spacing, np.pi * index / spacing, random.uniform(0.3, 0.6))
        return _run(octets(symbols // 8), modulator), (0.5 + index) / spacing
    if kind == "OFDM":
        packets = blocks.stream_to_tagged_stream(1, 1, 96, "packet_length")
        modulator = digital.ofdm_tx(bps_payload=int(random.integers(1, 3)))
        return _run(octets(96 * (symbols // 400 + 1)), packets, modulator), 53 / 64
    if kind == "NBFM":
        modulator = analog.nbfm_tx(16000, 64000, max_dev=random.choice([2500, 5000]))
        return _run(_audio(random, 2 * symbols, 16000, 3000), modulator), 14 / 64
    if kind == "WBFM":
        modulator = analog.wfm_tx(48000, 384000)
        return _run(_audio(random, symbols // 2, 48000, 12000), modulator), 180 / 384
    depth = blocks.multiply_const_ff(random.uniform(0.5, 1.2))
    chain = depth, blocks.add_const_ff(1), blocks.float_to_complex()
    return _run(_audio(random, 5 * symbols, 48000, 4500), *chain), 9 / 48


def capture(kind, seed, snr_db=20, symbols=3000):
    """At a random rate and offset. The SNR is that inside the signal's bandwidth."""
    random = np.random.default_rng(seed)
    x, width = modulated(kind, random, symbols)
    up = int(10 * width / np.exp(random.uniform(np.log(0.04), np.log(0.6)))) + 1
    x, width = signal.resample_poly(x, up, 10), width * 10 / up
    offset = random.uniform(-0.5, 0.5) * (0.9 - width)
    x = x * np.exp(2j * np.pi * (offset * np.arange(len(x)) + random.random()))
    noise = random.standard_normal(2 * len(x)).view(complex)
    x += noise * np.sqrt(np.mean(abs(x) ** 2) / width / 10 ** (snr_db / 10) / 2)
    return x.astype(np.complex64), offset, width
