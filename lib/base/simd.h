// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

//! Compiles a plain loop for several instruction sets; the loader picks one at run time.
// The thread sanitizer would watch the choice of a clone, which is made before it starts.
#if defined(__x86_64__) && defined(__ELF__) && !defined(__clang__) &&                    \
    !defined(__SANITIZE_THREAD__)
#define AMC_SIMD_CLONES __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define AMC_SIMD_CLONES
#endif

namespace gr::amc {

//! Eight floats at any alignment, for loops that compilers vectorise badly by themselves.
using float8 = float __attribute__((vector_size(32), aligned(4), may_alias));

} // namespace gr::amc
