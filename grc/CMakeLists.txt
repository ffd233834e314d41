# SPDX-License-Identifier: GPL-3.0-or-later
install(
    FILES amc_channel.block.yml
    amc_classifier_sink.block.yml
    amc_display.block.yml
    amc_perturbation.block.yml
    amc_recording_source.block.yml
    amc_robustness_probe.block.yml
    amc_signal_source.block.yml
    amc_tuner.block.yml
    DESTINATION share/gnuradio/grc/blocks)
