# SPDX-License-Identifier: GPL-3.0-or-later
"""How the files here were made: python -m qa.stored.make FOLDER, from python/amc.

Later versions must open them as they are. A new format version gets a folder of its own.
"""

import sys
from contextlib import suppress
from pathlib import Path
from unittest import mock
from zipfile import ZipFile

import torch
from gnuradio import amc, gr
from gnuradio.amc.convert import torchscript
from gnuradio.amc.runs.ledger import Ledger

from ..saved import saved
from ..support import Linear, gaussian, run, scratch, source

LINEAR, FRAMES = Linear(["BPSK", "FM"], length=16, gain=0.2), gaussian(1, 8, 16)


class Touchy(torch.nn.Module):
    """The linear model, which fails on a loud frame."""

    def __init__(self):
        super().__init__()
        self.weights = torch.nn.Parameter(torch.view_as_real(torch.from_numpy(LINEAR.w)).flatten(1))

    def forward(self, x):
        if bool(x.abs().max() > 1e6):
            raise ValueError("too loud")
        return x.flatten(1) @ self.weights.T


def main(folder):
    model = folder / "model.safetensors"
    amc.Network.load(LINEAR.path).save(model)
    scripted = amc.export(
        torchscript.script(Touchy()), scratch("a.pt"), LINEAR.labels, "BN2", frame_length=16
    )
    with ZipFile(scripted) as whole, ZipFile(folder / "model.pt", "w") as lean:
        for name in whole.namelist():
            if not name.endswith(".debug_pkl"):  # those hold the paths of the sources
                lean.writestr(name, whole.read(name))
    amc.fit_universal(model, FRAMES, output=folder / "pattern.safetensors")

    paused = scratch("tuned.safetensors")
    amc.train(paused, start=model, frames=64, batch=2, time_limit=1e-9, progress=False)
    Path(f"{paused}.progress").replace(folder / "tuned.safetensors.progress")

    data, output = saved(scratch("a.cf32"), FRAMES), scratch("report")
    save = Ledger.save

    def save_one(ledger, tallies):
        save(ledger, tallies)
        raise KeyboardInterrupt

    with suppress(KeyboardInterrupt), mock.patch.object(Ledger, "save", save_one):
        amc.evaluate(model, data, output, methods=["grs"])
    (folder / "report.progress").write_bytes((output / "report.progress").read_bytes())
    amc.evaluate(model, data, output, methods=["grs"])
    (folder / "report.json").write_bytes((output / "report.json").read_bytes())

    flowgraph, probe = gr.top_block(), amc.robustness_probe(model, report=folder / "probe.json")
    for port, stream in enumerate((FRAMES, -FRAMES)):
        flowgraph.connect(source(flowgraph, stream), (probe, port))
    run(flowgraph)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
