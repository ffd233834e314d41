# SPDX-License-Identifier: GPL-3.0-or-later
"""Flowgraph runners, and small models whose answers have a closed form."""

import itertools
import json
import struct
import tempfile
import threading
from pathlib import Path

import numpy as np
import pmt
from gnuradio import blocks, gr

ROOT = Path(__file__).resolve().parents[3]
STORED = ROOT / "python" / "amc" / "qa" / "stored" / "version1"
_scratch = tempfile.TemporaryDirectory()
_numbers = itertools.count()


def scratch(name):
    """A path in a folder of its own."""
    folder = Path(_scratch.name, str(next(_numbers)))
    folder.mkdir()
    return folder / name


def gaussian(seed, *shape):
    values = np.random.default_rng(seed).normal(size=(*shape, 2)) / np.sqrt(2)
    return values.astype(np.float32).view(np.complex64)[..., 0]


def reals(frames):
    return np.ascontiguousarray(frames).view(np.float32).astype(float)


def norm_of(frames, norm):
    return np.linalg.norm(reals(frames), np.inf if norm == "linf" else 2, axis=-1)


def write_model(layers, weights, labels, length, **metadata):
    """A model file, written from docs/formats.md alone."""
    entries = {
        "format": "gr-amc model",
        "format_version": "1",
        "graph": json.dumps(layers),
        "labels": json.dumps(labels),
        "frame_length": str(length),
        "normalisation": json.dumps({"by_rms": False, "mean": 0, "deviation": 1}),
        "level": "1",
        "samples_per_symbol": "0",
        "profile": "",
        "notes": "{}",
    }
    header, data = {"__metadata__": {**entries, **metadata}}, b""
    for name, values in weights.items():
        raw = np.asarray(values, "<f4").tobytes()
        offsets = [len(data), len(data) + len(raw)]
        header[name] = {"dtype": "F32", "shape": np.shape(values), "data_offsets": offsets}
        data += raw
    text = json.dumps(header).encode()
    path = scratch("model.safetensors")
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
    return path


class Linear:
    """A model whose logits are Re(x . conj(w)) + b."""

    def __init__(self, classes=2, length=64, gain=1.0, bias=0.0, weights=None, **metadata):
        self.labels = [f"class{i}" for i in range(classes)] if isinstance(classes, int) else classes
        classes = len(self.labels)
        self.w = gain * gaussian(0, classes, length) if weights is None else weights
        self.b = np.zeros(classes) + bias
        layer = {
            "kind": "conv",
            "inputs": [0],
            "name": "d",
            "shape": [classes, 1, 1],
            "kernel": [1, length],
            "bias": True,
        }
        weights = {
            "d.weight": np.stack([self.w.real, self.w.imag], 1)[:, :, None],
            "d.bias": self.b,
        }
        self.path = write_model([layer], weights, self.labels, length, **metadata)

    def logits(self, frames):
        return reals(frames) @ reals(self.w).T + self.b

    def distance(self, frames, norm):
        """To the boundary of two classes: the margin over the dual norm of the slope."""
        logits, slope = self.logits(frames), reals(self.w[0] - self.w[1])
        return np.abs(logits[:, 0] - logits[:, 1]) / np.linalg.norm(
            slope, 1 if norm == "linf" else 2
        )


def tag(offset, key, value):
    made = gr.tag_t()
    made.offset, made.key = offset, pmt.intern(key)
    made.value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
    return made


def tags_of(sink, key):
    return [(t.offset, pmt.to_python(t.value)) for t in sink.tags() if str(t.key) == key]


def source(flowgraph, samples, tags=(), most=None):
    """The block that gives the samples, in pieces of at most `most`."""
    cutter = blocks.copy(gr.sizeof_gr_complex)
    if most:
        cutter.set_max_noutput_items(most)
    flowgraph.connect(blocks.vector_source_c(np.ravel(samples), False, 1, list(tags)), cutter)
    return cutter


def wait(flowgraph, seconds=60):
    waiter = threading.Thread(target=flowgraph.wait, daemon=True)
    waiter.start()
    waiter.join(seconds)
    if waiter.is_alive():
        flowgraph.stop()
        raise AssertionError(f"the flowgraph did not end within {seconds} s")


def run(flowgraph):
    flowgraph.start()
    wait(flowgraph)


def through(block, samples, tags=(), most=None):
    """The vector sink after a source and one block."""
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    flowgraph.connect(source(flowgraph, samples, tags, most), block, sink)
    run(flowgraph)
    return sink


def samples_of(sink):
    return np.array(sink.data(), np.complex64)


class Messages:
    def __init__(self, flowgraph, block, port):
        self.store = blocks.message_debug()
        flowgraph.msg_connect(block, port, self.store, "store")

    def all(self):
        return [pmt.to_python(self.store.get_message(i)) for i in range(self.store.num_messages())]


def decisions_of(sink, samples, tags=(), most=None):
    flowgraph = gr.top_block()
    flowgraph.connect(source(flowgraph, samples, tags, most), sink)
    messages = Messages(flowgraph, sink, "decision")
    run(flowgraph)
    return messages.all()
