# SPDX-License-Identifier: GPL-3.0-or-later
"""TorchScript's functions. PyTorch 2.16 still has them, but no longer as names in torch.jit."""

from torch.jit._freeze import optimize_for_inference as optimize_for_inference
from torch.jit._script import script as script
from torch.jit._serialization import load as load
from torch.jit._serialization import save as save
from torch.jit._trace import trace as trace
