// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/attributes.h>

#ifdef gnuradio_amc_EXPORTS
#define AMC_API __GR_ATTR_EXPORT
#else
#define AMC_API __GR_ATTR_IMPORT
#endif
