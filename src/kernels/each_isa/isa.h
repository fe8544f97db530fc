/* isa.h: vector types and helpers for the kernel files, which are compiled once for each instruction set. */
#pragma once

#include "kernels/kernels.h"

#ifdef __AVX2__
#include <immintrin.h>
#define FOR_THIS_ISA(name) name##_avx2
#else
#define FOR_THIS_ISA(name) name##_baseline
#endif

/* Unaligned vector types. The compiler splits them on targets whose registers are narrower. */
typedef int32_t i32x8 __attribute__((vector_size(32), aligned(1)));
typedef uint32_t u32x8 __attribute__((vector_size(32), aligned(1)));
typedef int64_t i64x4 __attribute__((vector_size(32), aligned(1)));
typedef float f32x4 __attribute__((vector_size(16), aligned(1)));
typedef float f32x8 __attribute__((vector_size(32), aligned(1)));
typedef double f64x4 __attribute__((vector_size(32), aligned(1)));

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Converts four floats to doubles. On AVX2 it uses the intrinsic, since GCC splits the portable form in two. */
ALWAYS_INLINE f64x4 widen_floats(f32x4 x) {
#ifdef __AVX2__
    return _mm256_cvtps_pd(x);
#else
    return __builtin_convertvector(x, f64x4);
#endif
}

void ort_install_kernels_baseline(ort_kernels *kernels);
void ort_install_kernels_avx2(ort_kernels *kernels);

void FOR_THIS_ISA(ort_install_arithmetic)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_division)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_searches)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_comparisons)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_angles)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_bins)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_maths)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_moves)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_segments)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_reductions)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_summaries)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_storage)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_keys)(ort_kernels *kernels);
void FOR_THIS_ISA(ort_install_prediction)(ort_kernels *kernels);
