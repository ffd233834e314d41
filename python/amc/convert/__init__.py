# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes model files from users' PyTorch modules and ONNX files."""
