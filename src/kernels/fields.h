/* fields.h: the inner loops of the lossless codec for grids. docs/reference/format.md describes the bytes.
 *
 * Each cell's bit pattern (a "word") is mapped to a small unsigned int (a "key"). The top 16 bits of a key are
 * predicted from its neighbours, and only the residual is stored. */
#pragma once

#include "base/types.h"

enum { ORTHANT_RESIDUAL_GROUP = 32, ORTHANT_SHORTEST_ROW = 16, ORTHANT_RESIDUAL_WORD_BYTES = 32 };

/* The type of the cells: their width, and whether they are floats or ints. */
typedef struct ort_word_kind {
    unsigned bits; /* 32 or 64 */
    bool floats;
} ort_word_kind;

typedef struct ort_survey {
    int64_t min, max;    /* bit patterns of the least and greatest values, sign-extended */
    uint64_t any;        /* the bits that are set in some word */
    size_t zeros, equal; /* how many words are 0, and how many equal the word before */
} ort_survey;

/* An order-preserving map from cells' bit patterns to small ints: key = rank(word >> shift) - base. */
typedef struct ort_ranking {
    unsigned shift;
    unsigned tail; /* for 64-bit words: how many low bits of a key are stored apart, so that the rest fit in 32 */
    uint64_t base;
} ort_ranking;

/* The formulas that turn an integer key into a float. Their numbers are stored in datasets, so they must not change. */
typedef enum ort_arithmetic {
    ORTHANT_SCALED_FLOAT32,       /* key * step + offset, in float32 */
    ORTHANT_SCALED,               /* (key + first) * step + offset, in float64 */
    ORTHANT_DIVIDED,              /* (key + first) / step, in float64 */
    ORTHANT_UNPACKED_FLOAT32 = 4, /* (key + first) * step + offset, in float32 */
} ort_arithmetic;

/* A set of evenly spaced floats, such as GRIB or CF packing produces, numbered by integer keys. */
typedef struct ort_value_lattice {
    ort_arithmetic arithmetic;
    double step, offset, first;
} ort_value_lattice;

/* Half-decoded keys in rows. A key's top 16 bits are its step plus those of the key above it, or plus `first`. */
typedef struct ort_stepped_keys {
    size_t count, row;
    unsigned low; /* how many bits of a key lie below its top 16 */
    uint16_t first;
    const uint16_t *steps;
} ort_stepped_keys;

/* The number of NaNs in an array, and the minimum, maximum and sum of its other values. */
typedef struct ort_float_summary {
    size_t nans;
    double min, max, sum;
} ort_float_summary;

typedef struct ort_field_kernels {
    ort_survey (*survey)(size_t n, ort_word_kind kind, const void *words);
    ort_float_summary (*summarise)(size_t n, const float *values);

    void (*rank)(size_t n, ort_word_kind kind, const void *words, const ort_ranking *ranking, uint32_t *keys,
                 uint32_t *tails);
    void (*unrank)(size_t n, ort_word_kind kind, const uint32_t *keys, const uint32_t *tails,
                   const ort_ranking *ranking, void *words);

    /* Returns the bitwise OR of every (value - min) * scale + 1, each of which must be under 2^31. */
    uint32_t (*offset_bits)(size_t n, const float *values, float min, float scale);
    /* `snap` finds each float's nearest lattice key, which must be under 2^31. `evaluate` turns keys into floats. */
    void (*snap)(size_t n, unsigned bits, const void *values, const ort_value_lattice *lattice, uint32_t *keys);
    void (*evaluate)(size_t n, unsigned bits, const uint32_t *keys, const ort_value_lattice *lattice, void *values);

    /* Leaves the `low` lowest bits of each key in `keys`, and moves the higher bits to `tops`. */
    void (*split)(size_t n, uint32_t *keys, unsigned low, uint16_t *tops);

    /* Bit-packs the prediction residuals of `tops` into `stream` with a width for each group, and returns the stream's
     * size. `row` is 0 or at least ORTHANT_SHORTEST_ROW. The `row + 1` items before `tops` must equal tops[0].
     * `scratch` needs room for whole groups. */
    size_t (*predict)(size_t n, size_t row, const uint16_t *tops, uint16_t *scratch, uint8_t *widths, uint8_t *stream);
    /* Unpacks residuals as running sums, in whole groups. Reads ORTHANT_RESIDUAL_WORD_BYTES bytes before `stream`. */
    void (*sum_along)(size_t n, const uint8_t *widths, const uint8_t *stream, uint16_t *steps);
    /* Finish decoding by summing down the columns. `sum_down` keeps the low bits that are already in `keys`.
     * `sum_down_scaled` is for keys without low bits, and writes key * step + offset. */
    void (*sum_down)(const ort_stepped_keys *from, uint32_t *keys);
    void (*sum_down_scaled)(const ort_stepped_keys *from, float step, float offset, float *values);
} ort_field_kernels;

static inline size_t ort_residual_groups(size_t n) { return (n + ORTHANT_RESIDUAL_GROUP - 1) / ORTHANT_RESIDUAL_GROUP; }

/* The size of a packed residual stream. Each group of 32 puts two residuals in each of 16 lanes of 16-bit words. */
static inline size_t ort_residual_bytes(size_t sum_of_widths) {
    return (2 * sum_of_widths + 15) / 16 * ORTHANT_RESIDUAL_WORD_BYTES;
}
