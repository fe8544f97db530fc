/* From the cells of a grid to the keys that are stored for them, and back. */
#include <math.h>

#include "kernels/each_isa/isa.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): Signed and Unsigned are types */

/* A negative float's other bits are flipped, so that floats sort as ints do. Doing so twice undoes it. */
#define FLIPPED(Signed, word, mask) ((Signed)(word) ^ ((Signed)(word) < 0 ? (mask) : 0))

#define SURVEY(Signed, Unsigned, most) \
    const Signed *restrict all = words, mask = kind.floats ? most : 0; \
    Signed min = FLIPPED(Signed, all[0], mask), max = min, any = all[0]; \
    Unsigned zeros = !all[0], equal = 0; \
    for (size_t i = 1; i < n; i++) { \
        Signed rank = FLIPPED(Signed, all[i], mask); \
        min = ORTHANT_MIN(min, rank); \
        max = ORTHANT_MAX(max, rank); \
        any |= all[i]; \
        zeros += !all[i]; \
        equal += all[i] == all[i - 1]; \
    } \
    return (ort_survey) { FLIPPED(Signed, min, mask), FLIPPED(Signed, max, mask), (Unsigned)any, zeros, equal }

/* NOLINTEND(bugprone-macro-parentheses) */

static ort_survey survey(size_t n, ort_word_kind kind, const void *words) {
    if (kind.bits == 32) {
        SURVEY(int32_t, uint32_t, INT32_MAX);
    }
    SURVEY(int64_t, uint64_t, INT64_MAX);
}

enum { SUMMARY_LANES = 8 };

/* Each lane has its own sum, so that every instruction set adds in one order. */
typedef struct lanes {
    float min[SUMMARY_LANES], max[SUMMARY_LANES];
    double sums[SUMMARY_LANES];
    int32_t known[SUMMARY_LANES];
} lanes;

/* Gives how many values it took. */
static size_t summarise_vectors(size_t n, const float *values, lanes *out) {
    size_t i = 0;
#ifdef __AVX2__
    __m256 min = _mm256_loadu_ps(out->min), max = _mm256_loadu_ps(out->max);
    f64x4 low = {0}, high = {0};
    i32x8 known = {0};
    for (; i + SUMMARY_LANES <= n; i += SUMMARY_LANES) {
        __m256 x = _mm256_loadu_ps(values + i), is_known = _mm256_cmp_ps(x, x, _CMP_ORD_Q);
        min = _mm256_min_ps(x, min);
        max = _mm256_max_ps(x, max);
        known -= (i32x8)is_known;
        x = _mm256_and_ps(x, is_known);
        low += _mm256_cvtps_pd(_mm256_castps256_ps128(x));
        high += _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1));
    }
    _mm256_storeu_ps(out->min, min);
    _mm256_storeu_ps(out->max, max);
    *(f64x4 *)out->sums = low;
    *(f64x4 *)(out->sums + 4) = high;
    *(i32x8 *)out->known = known;
#else
    (void)n, (void)values, (void)out;
#endif
    return i;
}

static ort_float_summary summarise(size_t n, const float *values) {
    lanes each = {0};
    for (size_t lane = 0; lane < SUMMARY_LANES; lane++) each.max[lane] = -(each.min[lane] = INFINITY);
    for (size_t i = summarise_vectors(n, values, &each); i < n; i++) {
        size_t lane = i % SUMMARY_LANES;
        if (isnan(values[i])) continue;
        each.min[lane] = ORTHANT_MIN(values[i], each.min[lane]);
        each.max[lane] = ORTHANT_MAX(values[i], each.max[lane]);
        each.sums[lane] += values[i];
        each.known[lane]++;
    }
    ort_float_summary all = {n, INFINITY, -INFINITY, 0};
    for (size_t lane = 0; lane < SUMMARY_LANES; lane++)
        all = (ort_float_summary){all.nans - (size_t)each.known[lane], ORTHANT_MIN(all.min, each.min[lane]),
                                  ORTHANT_MAX(all.max, each.max[lane]), all.sum + each.sums[lane]};
    return all;
}

static void rank(size_t n, ort_word_kind kind, const void *words, const ort_ranking *ranking, uint32_t *restrict keys,
                 uint32_t *restrict tails) {
    unsigned shift = ranking->shift, tail = ranking->tail;
    uint64_t base = ranking->base;
    if (kind.bits == 32) {
        int32_t mask = kind.floats ? INT32_MAX >> shift : 0;
        for (size_t i = 0; i < n; i++)
            keys[i] = (uint32_t)FLIPPED(int32_t, ((const int32_t *)words)[i] >> shift, mask) - (uint32_t)base;
        return;
    }
    int64_t mask = kind.floats ? INT64_MAX >> shift : 0;
    for (size_t i = 0; i < n; i++) {
        uint64_t key = (uint64_t)FLIPPED(int64_t, ((const int64_t *)words)[i] >> shift, mask) - base;
        keys[i] = (uint32_t)(key >> tail);
        tails[i] = (uint32_t)(key & (((uint64_t)1 << tail) - 1));
    }
}

static void unrank(size_t n, ort_word_kind kind, const uint32_t *restrict keys, const uint32_t *restrict tails,
                   const ort_ranking *ranking, void *restrict words) {
    unsigned shift = ranking->shift, tail = ranking->tail;
    uint64_t base = ranking->base;
    if (kind.bits == 32) {
        int32_t mask = kind.floats ? INT32_MAX >> shift : 0;
        for (size_t i = 0; i < n; i++)
            ((uint32_t *)words)[i] = (uint32_t)FLIPPED(int32_t, keys[i] + (uint32_t)base, mask) << shift;
        return;
    }
    int64_t mask = kind.floats ? INT64_MAX >> shift : 0;
    for (size_t i = 0; i < n; i++)
        ((uint64_t *)words)[i] = (uint64_t)FLIPPED(int64_t, ((uint64_t)keys[i] << tail | tails[i]) + base, mask)
                                 << shift;
}

static uint32_t offset_bits(size_t n, const float *values, float min, float scale) {
    uint32_t any = 0;
    for (size_t i = 0; i < n; i++) any |= (uint32_t)(int32_t)((values[i] - min) * scale) + 1;
    return any;
}

ALWAYS_INLINE void snap_wide(size_t n, unsigned bits, const void *values, const ort_value_lattice *lattice,
                             uint32_t *restrict keys) {
    double offset = lattice->offset, before = lattice->first - 0.5;
    double scale = lattice->arithmetic == ORTHANT_DIVIDED ? lattice->step : 1 / lattice->step;
    for (size_t i = 0; i < n; i++) {
        double value = bits == 32 ? ((const float *)values)[i] : ((const double *)values)[i];
        keys[i] = (uint32_t)(int32_t)((value - offset) * scale - before);
    }
}

static void snap(size_t n, unsigned bits, const void *values, const ort_value_lattice *lattice,
                 uint32_t *restrict keys) {
    if (lattice->arithmetic == ORTHANT_SCALED_FLOAT32) {
        float offset = (float)lattice->offset, scale = (float)(1 / lattice->step);
        for (size_t i = 0; i < n; i++)
            keys[i] = (uint32_t)(int32_t)((((const float *)values)[i] - offset) * scale + 0.5F);
    } else if (bits == 32) {
        snap_wide(n, 32, values, lattice, keys);
    } else {
        snap_wide(n, 64, values, lattice, keys);
    }
}

ALWAYS_INLINE void evaluate_wide(size_t n, unsigned bits, bool divided, const uint32_t *restrict keys,
                                 const ort_value_lattice *lattice, void *restrict values) {
    double step = lattice->step, offset = lattice->offset, first = lattice->first;
    for (size_t i = 0; i < n; i++) {
        double number = (int32_t)keys[i] + first, value = divided ? number / step : number * step + offset;
        if (bits == 32) ((float *)values)[i] = (float)value;
        else ((double *)values)[i] = value;
    }
}

static void evaluate(size_t n, unsigned bits, const uint32_t *restrict keys, const ort_value_lattice *lattice,
                     void *restrict values) {
    float step = (float)lattice->step, offset = (float)lattice->offset, first = (float)lattice->first;
    bool divided = lattice->arithmetic == ORTHANT_DIVIDED;
    if (lattice->arithmetic == ORTHANT_SCALED_FLOAT32)
        for (size_t i = 0; i < n; i++) ((float *)values)[i] = (float)(int32_t)keys[i] * step + offset;
    else if (lattice->arithmetic == ORTHANT_UNPACKED_FLOAT32)
        for (size_t i = 0; i < n; i++) ((float *)values)[i] = ((float)(int32_t)keys[i] + first) * step + offset;
    else if (bits == 32 && divided) evaluate_wide(n, 32, true, keys, lattice, values);
    else if (bits == 32) evaluate_wide(n, 32, false, keys, lattice, values);
    else if (divided) evaluate_wide(n, 64, true, keys, lattice, values);
    else evaluate_wide(n, 64, false, keys, lattice, values);
}

static void split(size_t n, uint32_t *restrict keys, unsigned low, uint16_t *restrict tops) {
    for (size_t i = 0; i < n; i++) tops[i] = (uint16_t)(keys[i] >> low);
    for (size_t i = 0; low && i < n; i++) keys[i] &= (1U << low) - 1;
}

void FOR_THIS_ISA(ort_install_keys)(ort_kernels *kernels) {
    ort_field_kernels *field = &kernels->field;
    field->survey = survey;
    field->summarise = summarise;
    field->rank = rank;
    field->unrank = unrank;
    field->offset_bits = offset_bits;
    field->snap = snap;
    field->evaluate = evaluate;
    field->split = split;
}
