/* Predicts 16-bit keys as left + above - diagonal, and packs the residuals at a width for each group.
 *
 * All arithmetic wraps, so any keys survive. Undoing the prediction is a running sum along the cells and then one down
 * the columns. A group is stored as its even cells and then its odd ones, so one sum across lanes serves both. */
#include <string.h>

#include "kernels/each_isa/isa.h"

enum { LANES = 16, GROUP = ORTHANT_RESIDUAL_GROUP };

typedef uint16_t u16x8 __attribute__((vector_size(16), aligned(1)));
typedef int16_t i16x8 __attribute__((vector_size(16), aligned(1)));
typedef uint16_t u16x16 __attribute__((vector_size(32), aligned(1)));
typedef int16_t i16x16 __attribute__((vector_size(32), aligned(1)));

static void find_residuals(size_t n, size_t row, const uint16_t *restrict tops, uint16_t *restrict residuals) {
    const uint16_t *left = tops - 1, *above = tops - row, *diagonal = above - 1;
    if (row)
        for (size_t i = 0; i < n; i++) residuals[i] = (uint16_t)(tops[i] - left[i] - above[i] + diagonal[i]);
    else
        for (size_t i = 0; i < n; i++) residuals[i] = (uint16_t)(tops[i] - left[i]);
    memset(residuals + n, 0, (ort_residual_groups(n) * GROUP - n) * sizeof *residuals);
}

ALWAYS_INLINE unsigned signed_width(const uint16_t *group) {
    i16x16 first = *(const i16x16 *)group, second = *(const i16x16 *)(group + LANES);
    i64x4 magnitudes = (i64x4)((first ^ first >> 15) | (second ^ second >> 15));
    uint64_t any = (uint64_t)(magnitudes[0] | magnitudes[1] | magnitudes[2] | magnitudes[3]);
    any |= any >> 32;
    return 32 - (unsigned)__builtin_clz(((any | any >> 16) & 0xffff) << 1 | 1);
}

static size_t predict(size_t n, size_t row, const uint16_t *tops, uint16_t *scratch, uint8_t *widths, uint8_t *stream) {
    find_residuals(n, row, tops, scratch);
    u16x16 *words = (u16x16 *)stream;
    size_t bit = 0;
    words[0] = (u16x16){0};
    for (size_t group = 0; group < ort_residual_groups(n); group++) {
        const uint16_t *residuals = scratch + group * GROUP;
        unsigned width = widths[group] = (uint8_t)signed_width(residuals);
        uint16_t halves[2][LANES];
#pragma GCC unroll 1
        for (size_t lane = 0; lane < LANES; lane++) {
            halves[0][lane] = residuals[2 * lane];
            halves[1][lane] = residuals[2 * lane + 1];
        }
        for (int half = 0; half < 2; half++, bit += width) {
            u16x16 kept = *(const u16x16 *)halves[half] & (uint16_t)((1U << width) - 1);
            words[bit / 16] |= kept << (int)(bit % 16);
            words[bit / 16 + 1] = kept >> 1 >> (int)(15 - bit % 16);
        }
    }
    return ort_residual_bytes(bit / 2);
}

#ifdef __AVX2__
/* The residuals whose last bit is bit `last` of each lane, at the top of the lane. One multiplier shifts both words. */
ALWAYS_INLINE __m256i ending_at(const uint8_t *stream, size_t last) {
#define TWICE(bit) (0x10001U << (15 - (bit)))
    static const uint32_t multipliers[16] = {TWICE(0),  TWICE(1),  TWICE(2),  TWICE(3), TWICE(4),  TWICE(5),
                                             TWICE(6),  TWICE(7),  TWICE(8),  TWICE(9), TWICE(10), TWICE(11),
                                             TWICE(12), TWICE(13), TWICE(14), TWICE(15)};
#undef TWICE
    const __m256i_u *word = (const __m256i_u *)(stream + 2 * (last & ~(size_t)15));
    __m256i multiplier = _mm256_set1_epi32((int)multipliers[last % 16]);
    return _mm256_mullo_epi16(word[0], multiplier) | _mm256_mulhi_epu16(word[-1], multiplier);
}

static void sum_along(size_t n, const uint8_t *widths, const uint8_t *stream, uint16_t *sums) {
    const __m256i fourth = _mm256_set_epi64x(0x0706070607060706, -1, 0x0706070607060706, -1);
    const __m256i eighth = _mm256_set1_epi16(0x0f0e);
    __m256i carry = {0};
    size_t last = (size_t)-1;
    for (const uint8_t *end = widths + ort_residual_groups(n); widths < end; widths++, sums += GROUP) {
        size_t width = *widths;
        __m128i spare = _mm_cvtsi32_si128(16 - (int)width);
        __m256i even = _mm256_sra_epi16(ending_at(stream, last += width), spare);
        __m256i odd = _mm256_sra_epi16(ending_at(stream, last += width), spare);
        __m256i sum = _mm256_add_epi16(even, odd);
        sum = _mm256_add_epi16(sum, _mm256_slli_epi64(sum, 16));
        sum = _mm256_add_epi16(sum, _mm256_slli_epi64(sum, 32));
        sum = _mm256_add_epi16(sum, _mm256_shuffle_epi8(sum, fourth));
        /* The low half of `carry` is the sum so far; the high half also takes in the low half's total. */
        __m256i totals = _mm256_shuffle_epi8(sum, eighth);
        carry = _mm256_add_epi16(carry, _mm256_permute2x128_si256(totals, totals, 0x08));
        sum = _mm256_add_epi16(sum, carry);
        carry = _mm256_permute4x64_epi64(_mm256_add_epi16(carry, totals), 0xff);
        even = _mm256_sub_epi16(sum, odd);
        __m256i low = _mm256_unpacklo_epi16(even, sum), high = _mm256_unpackhi_epi16(even, sum);
        _mm256_storeu_si256((__m256i_u *)sums, _mm256_permute2x128_si256(low, high, 0x20));
        _mm256_storeu_si256((__m256i_u *)(sums + LANES), _mm256_permute2x128_si256(low, high, 0x31));
    }
}
#else
static void sum_along(size_t n, const uint8_t *widths, const uint8_t *stream, uint16_t *sums) {
    uint16_t sum = 0;
    size_t last = (size_t)-1;
    for (size_t group = 0; group < ort_residual_groups(n); group++) {
        int16_t halves[2][LANES];
        for (int half = 0; half < 2; half++) {
            last += widths[group];
            const u16x8 *word = (const u16x8 *)stream + last / 16 * 2;
            int used = (int)(last % 16);
            for (int i = 0; i < 2; i++)
                ((i16x8 *)halves[half])[i] =
                    (i16x8)(word[i] << (15 - used) | word[i - 2] >> 1 >> used) >> (16 - widths[group]);
        }
        for (size_t lane = 0; lane < LANES; lane++) {
            *sums++ = sum = (uint16_t)(sum + halves[0][lane]);
            *sums++ = sum = (uint16_t)(sum + halves[1][lane]);
        }
    }
}
#endif

/* Where the decoded top 16 bits go: into keys, into keys that have low bits, or into scaled floats. */
typedef struct target {
    enum { KEYS, KEYS_WITH_LOW_BITS, SCALED } kind;
    unsigned low;
    float step, offset;
    void *out;
} target;

/* Steps are summed as 32-bit lanes, which are what the target takes; only the low half of each counts. */
ALWAYS_INLINE void add_and_store(const target *to, const uint16_t *steps, size_t at, u32x8 *sum) {
#ifdef __AVX2__
    __m256i wide = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i_u *)(steps + at)));
#else
    u32x8 wide = __builtin_convertvector(*(const u16x8 *)(steps + at), u32x8);
#endif
    *sum = (u32x8)((u16x16)*sum + (u16x16)wide);
    u32x8 *place = (u32x8 *)((uint32_t *)to->out + at);
    if (to->kind == SCALED) *(f32x8 *)place = __builtin_convertvector((i32x8)*sum, f32x8) * to->step + to->offset;
    else if (to->kind == KEYS) *place = *sum;
    else *place = *sum << to->low | (*place & ((1U << to->low) - 1));
}

/* Walks down strips of columns. The last strip may overlap the one before, and writes the same again. */
ALWAYS_INLINE void sum_strips(const ort_stepped_keys *from, const target *to, size_t vectors) {
    enum { MOST_VECTORS = 4 };
    size_t n = from->count, row = from->row, strip = 8 * vectors;
    const uint16_t *steps = from->steps;
    for (size_t column = 0; column < row; column += strip) {
        u32x8 sums[MOST_VECTORS];
        for (size_t i = 0; i < vectors; i++) sums[i] = (u32x8){0} + from->first;
        size_t at = ORTHANT_MIN(column, row - strip);
        for (; at + strip <= n; at += row)
            for (size_t i = 0; i < vectors; i++) add_and_store(to, steps, at + 8 * i, &sums[i]);
        for (size_t i = 0; i < vectors; i++)
            if (at + 8 * i < n) add_and_store(to, steps, at + 8 * i, &sums[i]);
    }
}

ALWAYS_INLINE void sum_all(const ort_stepped_keys *from, const target *to) {
    if (from->row >= 32 && -from->row % 32 < 16) sum_strips(from, to, 4);
    else if (from->row) sum_strips(from, to, 2);
    else
        for (size_t at = 0, n = from->count; at < n; at += 8)
            add_and_store(to, from->steps, at, (u32x8[]){(u32x8){0} + from->first});
}

static void sum_down(const ort_stepped_keys *from, uint32_t *keys) {
    if (from->low) sum_all(from, &(target){KEYS_WITH_LOW_BITS, from->low, .out = keys});
    else sum_all(from, &(target){KEYS, .out = keys});
}

static void sum_down_scaled(const ort_stepped_keys *from, float step, float offset, float *values) {
    sum_all(from, &(target){SCALED, 0, step, offset, values});
}

void FOR_THIS_ISA(ort_install_prediction)(ort_kernels *kernels) {
    kernels->field.predict = predict;
    kernels->field.sum_along = sum_along;
    kernels->field.sum_down = sum_down;
    kernels->field.sum_down_scaled = sum_down_scaled;
}
