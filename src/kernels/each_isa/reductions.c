/* One value for each list. The loops run over the items, with no branch at the end of a list, and take
 * them from the left as Python does. */
#include <math.h>
#include <string.h>

#include "kernels/each_isa/isa.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define FOLD(name, T, start, step) \
    static void name(size_t n, const void *values, const int32_t *restrict owners, size_t out_count, void *result) { \
        T *restrict out = result; \
        for (size_t i = 0; i < out_count; i++) out[i] = (start); \
        for (size_t i = 0; i < n; i++) { \
            T a = out[owners[i]], b = ((const T *)values)[i]; \
            out[owners[i]] = (step); \
        } \
    }

#define FIRST(name, T) \
    static void name(size_t n, const void *values, const int32_t *restrict owners, size_t out_count, void *out) { \
        memset(out, 0, out_count * sizeof(T)); \
        while (n--) ((T *)out)[owners[n]] = ((const T *)values)[n]; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
FOLD(float_sum, double, 0, a + b)
FOLD(int_sum, uint64_t, 0, a + b)
FOLD(float_product, double, 1, a * b)
FOLD(int_product, uint64_t, 1, a * b)
FOLD(least_number, double, INFINITY, b < a ? b : a)
FOLD(greatest_number, double, -INFINITY, b > a ? b : a)
FOLD(first_fault, int64_t, 0, a ? a : b)
FIRST(first_word, int64_t)
FIRST(first_bool, uint8_t)
/* clang-format on */

/* Sets the result of each list with a NaN to NaN. A separate pass keeps the min and max loops free of branches. */
static void spread_nans(size_t n, const double *values, const int32_t *owners, double *out) {
    for (size_t i = 0; i < n; i++)
        if (values[i] != values[i]) out[owners[i]] = values[i];
}

static void float_min(size_t n, const void *values, const int32_t *owners, size_t out_count, void *out) {
    least_number(n, values, owners, out_count, out);
    spread_nans(n, values, owners, out);
}

static void float_max(size_t n, const void *values, const int32_t *owners, size_t out_count, void *out) {
    greatest_number(n, values, owners, out_count, out);
    spread_nans(n, values, owners, out);
}

enum { BLOCK = 256 };

/* Going backwards, a tie goes to the earlier item and a new list needs only a reset of `best`. */
ALWAYS_INLINE void best_positions(size_t n, const ort_scalar *keys, const int32_t *restrict owners, size_t out_count,
                                  bool floats, bool largest, int32_t *restrict out) {
    memset(out, 0, out_count * sizeof *out);
    int64_t ranks[BLOCK], best = 0;
    int32_t owner = -1, position = 0;
    while (n) {
        size_t count = ORTHANT_MIN(n, (size_t)BLOCK);
        n -= count;
        for (size_t i = 0; i < count; i++) ranks[i] = ort_rank_of(keys[n + i], floats, largest);
        for (size_t i = count; i--;) {
            int64_t rank = ranks[i];
            int32_t here = (int32_t)(n + i);
            best = __builtin_expect_with_probability(owners[here] != owner, 1, 0.5) ? INT64_MAX : best;
            __asm__("" : "+r"(best)); /* or the compiler makes branches of the choices, which mispredict */
            owner = owners[here];
            position = __builtin_expect_with_probability(rank <= best, 1, 0.5) ? here : position;
            __asm__("" : "+r"(position), "+r"(rank));
            best = ORTHANT_MIN(rank, best);
            out[owner] = position;
        }
    }
}

#define BEST(name, floats, largest) \
    static void name(size_t n, const void *values, const int32_t *owners, size_t out_count, void *out) { \
        best_positions(n, values, owners, out_count, floats, largest, out); \
    }

BEST(float_argmin, true, false)
BEST(float_argmax, true, true)
BEST(int_argmin, false, false)
BEST(int_argmax, false, true)

#ifdef __AVX2__
ALWAYS_INLINE __m256d least_lane(__m256d x) {
    x = _mm256_min_pd(x, _mm256_permute2f128_pd(x, x, 1));
    return _mm256_min_pd(x, _mm256_permute_pd(x, 5));
}
#endif

static int32_t best_in_list(const ort_scalar *keys, int32_t start, int32_t end, bool largest) {
    int32_t best = start;
    for (int32_t i = start; i < end; i++)
        if (ort_rank_of(keys[i], true, largest) < ort_rank_of(keys[best], true, largest)) best = i;
    return start < end ? best : 0;
}

/* Each lane finds its own best, and the earliest of the equal bests wins. */
static void best_floats(size_t lists, const int32_t *restrict offsets, const double *restrict keys, bool largest,
                        int32_t *restrict out) {
    for (size_t list = 0; list < lists; list++) {
        int32_t start = offsets[list], end = offsets[list + 1];
#ifdef __AVX2__
        __m256d sign = _mm256_set1_pd(largest ? -0.0 : 0.0), none = _mm256_set1_pd(INFINITY), best = none, where = none;
        __m256d here = _mm256_set1_pd(start) + _mm256_setr_pd(0, 1, 2, 3), limit = _mm256_set1_pd(end);
        for (int32_t i = start; i < end; i += 8)
            for (int half = 0; half < 8; half += 4, here += 4) {
                __m256d x = _mm256_or_pd(_mm256_xor_pd(_mm256_loadu_pd(keys + i + half), sign),
                                         _mm256_cmp_pd(here, limit, _CMP_GE_OQ));
                where = _mm256_blendv_pd(where, here, _mm256_cmp_pd(x, best, _CMP_LT_OQ));
                best = _mm256_min_pd(x, best);
            }
        where = least_lane(_mm256_blendv_pd(none, where, _mm256_cmp_pd(best, least_lane(best), _CMP_EQ_OQ)));
        out[list] = _mm_cvttsd_si32(_mm256_castpd256_pd128(where));
        if (out[list] >= 0) continue;
#endif
        out[list] = best_in_list((const ort_scalar *)keys, start, end, largest);
    }
}

void FOR_THIS_ISA(ort_install_reductions)(ort_kernels *kernels) {
    kernels->best_floats = best_floats;
    kernels->reduce[ORTHANT_REDUCE_FSUM] = float_sum;
    kernels->reduce[ORTHANT_REDUCE_ISUM] = int_sum;
    kernels->reduce[ORTHANT_REDUCE_FPROD] = float_product;
    kernels->reduce[ORTHANT_REDUCE_IPROD] = int_product;
    kernels->reduce[ORTHANT_REDUCE_FMIN] = float_min;
    kernels->reduce[ORTHANT_REDUCE_FMAX] = float_max;
    kernels->reduce[ORTHANT_REDUCE_FAULT] = first_fault;
    kernels->reduce[ORTHANT_REDUCE_FIRST] = first_word;
    kernels->reduce[ORTHANT_REDUCE_FIRST_BOOL] = first_bool;
    kernels->reduce[ORTHANT_REDUCE_FARGMIN] = float_argmin;
    kernels->reduce[ORTHANT_REDUCE_FARGMAX] = float_argmax;
    kernels->reduce[ORTHANT_REDUCE_IARGMIN] = int_argmin;
    kernels->reduce[ORTHANT_REDUCE_IARGMAX] = int_argmax;
}
