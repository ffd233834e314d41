# SPDX-License-Identifier: GPL-3.0-or-later
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.grc)
find_file(AMC_NEW_THROTTLE blocks_throttle2.block.yml PATH_SUFFIXES ${GRC_BLOCKS_DIR})
foreach(name ${sources})
    file(READ ${name} text)
    if(NOT AMC_NEW_THROTTLE) # as in Debian 12
        string(REPLACE "id: blocks_throttle2" "id: blocks_throttle" text "${text}")
    endif()
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${name} "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
    list(APPEND examples ${CMAKE_CURRENT_BINARY_DIR}/${name})
endforeach()
install(FILES ${examples} demo.py qa_robustness.py satellite.py
        DESTINATION ${GR_DATA_DIR}/gnuradio/examples/amc)
install(DIRECTORY cpp DESTINATION ${GR_DATA_DIR}/gnuradio/examples/amc)
