/* fields.h: the inner loops of the codec for grids, and of their abstracts. docs/format.md describes the bytes.
 *
 * A word, which is a cell's bit pattern, maps to a key. A key's top 16 bits are predicted from its neighbours'. */
#pragma once

#include "base/types.h"

enum { ORTHANT_RESIDUAL_GROUP = 32, ORTHANT_SHORTEST_ROW = 16, ORTHANT_RESIDUAL_WORD_BYTES = 32 };

/* What words are. */
typedef struct ort_word_kind {
    unsigned bits; /* 32 or 64 */
    bool floats;
} ort_word_kind;

typedef struct ort_survey {
    int64_t min, max;    /* the words that come first and last in their type's order, sign-extended */
    uint64_t any;        /* the bits that are set in some word */
    size_t zeros, equal; /* words that are 0, and that repeat the one before */
} ort_survey;

/* Keys that keep the words' order: key = rank(word >> shift) - base. */
typedef struct ort_ranking {
    unsigned shift;
    unsigned tail; /* of 64-bit words: how many of a key's lowest bits are set aside, so that the rest fit 32 */
    uint64_t base;
} ort_ranking;

/* These numbers are part of the format. */
typedef enum ort_arithmetic {
    ORTHANT_SCALED_FLOAT32,       /* key * step + offset, in float32 */
    ORTHANT_SCALED,               /* (key + first) * step + offset, in float64 */
    ORTHANT_DIVIDED,              /* (key + first) / step, in float64 */
    ORTHANT_UNPACKED_FLOAT32 = 4, /* (key + first) * step + offset, in float32 */
} ort_arithmetic;

/* Evenly spaced numbers. */
typedef struct ort_value_lattice {
    ort_arithmetic arithmetic;
    double step, offset, first;
} ort_value_lattice;

/* Half-decoded keys. The top of each is its step plus the top above it, or plus `first` where there is none. */
typedef struct ort_stepped_keys {
    size_t count, row;
    unsigned low; /* bits under the top */
    uint16_t first;
    const uint16_t *steps;
} ort_stepped_keys;

/* Of the values that are not NaN. */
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

    /* The bits that are set in some (value - min) * scale + 1, which must be under 2^31. */
    uint32_t (*offset_bits)(size_t n, const float *values, float min, float scale);
    /* The nearest keys, which must be under 2^31, of floats of `bits` bits; and the way back. */
    void (*snap)(size_t n, unsigned bits, const void *values, const ort_value_lattice *lattice, uint32_t *keys);
    void (*evaluate)(size_t n, unsigned bits, const uint32_t *keys, const ort_value_lattice *lattice, void *values);

    /* Moves what lies above the `low` lowest bits of each key to `tops`. */
    void (*split)(size_t n, uint32_t *keys, unsigned low, uint16_t *tops);

    /* `row` is 0, or is at least ORTHANT_SHORTEST_ROW. The `row + 1` places before `tops` must hold its first.
     * `scratch` takes whole groups. Gives a width for each group, and the size of the stream. */
    size_t (*predict)(size_t n, size_t row, const uint16_t *tops, uint16_t *scratch, uint8_t *widths, uint8_t *stream);
    /* Reads one word before `stream`. `steps` takes whole groups. */
    void (*sum_along)(size_t n, const uint8_t *widths, const uint8_t *stream, uint16_t *steps);
    /* The first finds any low bits in `keys`. The second is for keys with none, and does the work of `evaluate` too. */
    void (*sum_down)(const ort_stepped_keys *from, uint32_t *keys);
    void (*sum_down_scaled)(const ort_stepped_keys *from, float step, float offset, float *values);
} ort_field_kernels;

static inline size_t ort_residual_groups(size_t n) { return (n + ORTHANT_RESIDUAL_GROUP - 1) / ORTHANT_RESIDUAL_GROUP; }

/* A group puts two residuals in each of 16 lanes, whose words have 16 bits. */
static inline size_t ort_residual_bytes(size_t sum_of_widths) {
    return (2 * sum_of_widths + 15) / 16 * ORTHANT_RESIDUAL_WORD_BYTES;
}
