# SPDX-License-Identifier: GPL-3.0-or-later
#
# Builds against the GNU Radio on PATH, and installs beside it unless the system owns it.
execute_process(COMMAND gnuradio-config-info --prefix OUTPUT_VARIABLE gnuradio_prefix
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(gnuradio_prefix AND NOT gnuradio_prefix MATCHES "^/usr/?$")
    list(APPEND CMAKE_PREFIX_PATH ${gnuradio_prefix})
    if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
        set_property(CACHE CMAKE_INSTALL_PREFIX PROPERTY VALUE ${gnuradio_prefix})
    endif()
elseif(DEFINED ENV{VIRTUAL_ENV})
    # The system's Python takes no packages from pip, so PyTorch is in here.
    set(AMC_PYTHON $ENV{VIRTUAL_ENV}/bin/python CACHE FILEPATH "The Python that has PyTorch")
endif()
