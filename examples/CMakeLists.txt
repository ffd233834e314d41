# SPDX-License-Identifier: GPL-3.0-or-later
install(FILES demo.py live_attack.grc satellite.py DESTINATION ${GR_DATA_DIR}/gnuradio/examples/amc)
