// SPDX-License-Identifier: GPL-3.0-or-later
#include "model/cpu/kernels.h"

#include "base/error.h"
#include "base/parallel.h"

#include <atomic>
#include <chrono>
#include <cstdlib>

namespace gr::amc::cpu {

extern const kernel_set generic_kernels, avx2_kernels, avx512_kernels, avx512bf16_kernels;

std::vector<const kernel_set*> usable_kernels()
{
    std::vector sets{ &generic_kernels };
#ifdef AMC_X86_KERNELS
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        sets.push_back(&avx2_kernels);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
        sets.push_back(&avx512_kernels);
        // Intel's vector units multiply bfloat16 no faster than float32.
        if (__builtin_cpu_supports("avx512bf16"))
            sets.insert(sets.end() - (__builtin_cpu_is("amd") ? 0 : 1),
                        &avx512bf16_kernels);
    }
#endif
    return sets;
}

const kernel_set& best_kernels()
{
    const auto sets = usable_kernels();
    const char* wanted = std::getenv("AMC_CPU_KERNELS");
    if (wanted == nullptr || *wanted == 0)
        return *sets.back();
    std::vector<std::string> names;
    for (const kernel_set* set : sets)
        names.emplace_back(set->name);
    return *sets[choose("AMC_CPU_KERNELS", wanted, names)];
}

double peak_rate(int threads)
{
    const kernel_set& kernels = best_kernels();
    std::atomic<double> done = 0;
    const auto started = std::chrono::steady_clock::now();
    parallel_for(threads, int64_t{ 200 } * threads,
                 [&](int64_t, int) { done += kernels.spin(); });
    return done /
           std::chrono::duration<double>(std::chrono::steady_clock::now() - started)
               .count();
}

} // namespace gr::amc::cpu
