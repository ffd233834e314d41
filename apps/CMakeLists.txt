# SPDX-License-Identifier: GPL-3.0-or-later
configure_file(gr_amc ${PROJECT_BINARY_DIR}/bin/gr_amc COPYONLY)
include(GrPython)
gr_python_install(PROGRAMS gr_amc DESTINATION ${GR_RUNTIME_DIR})
