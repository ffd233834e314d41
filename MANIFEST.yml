title: gr-amc
brief: Modulation classification, and the weakest perturbations that fool it
version: 0.1.0
tags:
  - modulation classification
  - machine learning
  - adversarial attacks
license: GPL-3.0-or-later
gr_supported_version: ["3.10"]
description: |-
  Classifies the modulation of I/Q frames with neural networks, and finds the weakest
  perturbation that fools them. It is for testing and hardening classifiers that you own or may
  test: in Companion, from Python or from the command line.
