# SPDX-License-Identifier: GPL-3.0-or-later
file(GLOB examples CONFIGURE_DEPENDS *.grc)
install(FILES ${examples} demo.py qa_robustness.py satellite.py
        DESTINATION ${GR_DATA_DIR}/gnuradio/examples/amc)
