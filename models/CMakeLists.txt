# SPDX-License-Identifier: GPL-3.0-or-later
#
# The library looks for shipped models relative to itself, so the build tree has them in
# the same place as an installation.
file(GLOB shipped CONFIGURE_DEPENDS *.safetensors)
foreach(model ${shipped})
    cmake_path(GET model FILENAME name)
    configure_file(${model} ${PROJECT_BINARY_DIR}/${AMC_MODEL_DIR}/${name} COPYONLY)
endforeach()
install(FILES ${shipped} README.md DESTINATION ${AMC_MODEL_DIR})
