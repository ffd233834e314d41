# SPDX-License-Identifier: GPL-3.0-or-later

# Compiles kernels.cc into `target` as NAME_kernels. Further arguments are compiler options.
function(amc_add_kernels target name lanes pairs)
    add_library(amc_${name}_kernels OBJECT ${PROJECT_SOURCE_DIR}/lib/model/cpu/kernels.cc)
    target_include_directories(amc_${name}_kernels PRIVATE ${PROJECT_SOURCE_DIR}/lib)
    target_compile_definitions(amc_${name}_kernels PRIVATE AMC_KERNELS=${name}
                               AMC_LANES=${lanes} AMC_PAIRS=${pairs})
    # Always optimised: that inlines the standard library, of which no copy may leak out.
    target_compile_options(amc_${name}_kernels PRIVATE -O2 -ffp-contract=fast
                           -fno-math-errno -fvisibility-inlines-hidden ${ARGN})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:amc_${name}_kernels>)
endfunction()

target_sources(gnuradio-amc PRIVATE dispatch.cc linear.cc program.cc scalar_steps.cc workspace.cc)
amc_add_kernels(gnuradio-amc generic 4 false)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_definitions(gnuradio-amc PRIVATE AMC_X86_KERNELS)
    amc_add_kernels(gnuradio-amc avx2 8 false -mavx2 -mfma -mtune=znver3)
    set(avx512 -mavx512f -mavx512dq -mfma -mtune=skylake-avx512)
    amc_add_kernels(gnuradio-amc avx512 16 false ${avx512})
    amc_add_kernels(gnuradio-amc avx512bf16 16 true ${avx512} -mavx512bf16)
endif()
