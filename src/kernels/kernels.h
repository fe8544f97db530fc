/* kernels.h: the vectorised inner loops. The files under each_isa/ are compiled once for each instruction set, and
 * every set gives bit-identical results.
 *
 * Kernels never allocate. Those that write positions or unpacked words may overrun their output by up to
 * ORTHANT_PADDING bytes, and may read as far past the end of masks and patterns. */
#pragma once

#include "kernels/fields.h"
#include "kernels/ops.h"

typedef void (*ort_map_kernel)(size_t n, void *out, const void *const *operands);

/* How words are bit-packed: word = base + (key << shift). If `folded`, the key has one more low bit, for the sign. */
typedef struct ort_packing {
    unsigned width, shift;
    bool folded;
    uint64_t base;
} ort_packing;

typedef struct ort_word_range {
    int64_t min, max;
    uint64_t differing; /* bitwise OR of every word's difference from the first word */
} ort_word_range;

/* A histogram axis. Bin 0 is the underflow, bin `bins + 1` the overflow, and bin `bins + 2` holds NaN. */
typedef struct ort_axis {
    size_t bins;
    const double *edges;      /* `bins + 1` rising edges */
    double scale;             /* bins per unit of x; 0 if the edges are too uneven to find a bin by scaling */
    double uncertainty;       /* the furthest that a scaled edge lies from its whole number */
    float narrow_uncertainty; /* that distance plus the rounding error of float32 arithmetic */
} ort_axis;

/* An array of doubles, or of float32 if `narrow`, so that stored float32 values need no conversion. */
typedef struct ort_floats {
    const void *data;
    bool narrow;
} ort_floats;

static inline double ort_float_at(ort_floats x, size_t i) {
    return x.narrow ? ((const float *)x.data)[i] : ((const double *)x.data)[i];
}
static inline ort_floats ort_floats_from(ort_floats x, size_t first) {
    return (ort_floats){(const uint8_t *)x.data + first * (x.narrow ? sizeof(float) : sizeof(double)), x.narrow};
}

/* Sums of weight w, value x and d = x - centre (`wdd` sums w*d*d). Items with a NaN x or w only count as `missing`. */
typedef struct ort_moments {
    uint64_t count, missing;
    double w, ww, wx, wd, wdd, centre, min, max;
} ort_moments;

typedef enum ort_reduction {
    ORTHANT_REDUCE_FSUM,
    ORTHANT_REDUCE_ISUM,
    ORTHANT_REDUCE_FPROD,
    ORTHANT_REDUCE_IPROD,
    ORTHANT_REDUCE_FMIN,
    ORTHANT_REDUCE_FMAX,
    ORTHANT_REDUCE_FAULT, /* the first non-zero fault (error code) in the list */
    ORTHANT_REDUCE_FIRST, /* the first item, of any 64-bit type; 0 for an empty list */
    ORTHANT_REDUCE_FIRST_BOOL,
    ORTHANT_REDUCE_FARGMIN, /* the four ARG reductions give the item's position; 0 for an empty list */
    ORTHANT_REDUCE_FARGMAX,
    ORTHANT_REDUCE_IARGMIN,
    ORTHANT_REDUCE_IARGMAX,
    ORTHANT_REDUCTION_COUNT,
} ort_reduction;

/* Reduces each of `out_count` lists to one value. Value i belongs to list owners[i], which must never decrease. */
typedef void (*ort_reduce_kernel)(size_t n, const void *values, const int32_t *owners, size_t out_count, void *out);

typedef struct ort_kernels {
    const char *isa;

    ort_map_kernel map[ORTHANT_MAP_OP_COUNT];
    ort_map_kernel map_constant[ORTHANT_MAP_OP_COUNT]; /* variants whose last operand is one constant; may be NULL */
    void (*sine_and_cosine)(size_t n, const double *x, double *sines, double *cosines);
    void (*broadcast)(size_t n, ort_type type, ort_scalar value, void *out);

    /* Converts values[at[i]] from a decoded chunk's type to a query type. If `at` is NULL, it converts the first n. */
    void (*load)(size_t n, ort_dtype from, const void *values, const int32_t *at, ort_type to, void *out);
    void (*gather)(size_t n, ort_type type, const void *values, const int32_t *at, void *out);
    /* Computes out[i] = values[at[0][i]] + values[at[1][i]] + ..., from the left, for two or three terms. */
    void (*gather_sum)(size_t n, const double *values, const int32_t *const *at, int terms, double *out);

    /* `interleave` packs energy, px, py and pz into four-vectors. `mass_of_sum` gives the mass of sums of 2 or 3. */
    void (*interleave)(size_t n, const double *const *parts, double *out);
    void (*mass_of_sum)(size_t n, const double *vectors, const int32_t *const *at, int terms, double *out);
    void (*within)(size_t n, const float *x, float low, float high, uint8_t *out); /* low <= x[i] <= high */
    void (*difference_within)(size_t n, const float *a, const double *b, double low, double high, uint8_t *out);

    size_t (*count)(size_t n, const uint8_t *mask);
    size_t (*select)(size_t n, const uint8_t *mask, int32_t *positions);
    /* Running sums of list lengths, as n + 1 offsets. A returned total is exact even if the offsets overflow. */
    void (*mask_offsets)(size_t n, const uint8_t *mask, int32_t *offsets);
    uint64_t (*count_offsets)(size_t n, const int64_t *counts, int32_t *offsets);
    uint64_t (*length_offsets)(size_t n, const int32_t *lengths, int32_t *offsets);
    void (*rebase)(size_t n, const int32_t *offsets, int32_t *out);
    void (*counts)(size_t n, const int32_t *offsets, int64_t *out);
    /* For each item of n lists, `owners` writes its list's number; `spans`, starts[list] + its index in the list. */
    void (*owners)(size_t n, const int32_t *offsets, int32_t *out);
    void (*spans)(size_t n, const int32_t *offsets, const int64_t *starts, int32_t *out);
    /* Item k of list i gets starts[i] + patterns[lengths[i]][k]. Skips lists with lengths[i] >= `pattern_count`. */
    void (*patterns)(size_t n, const int32_t *offsets, const int64_t *starts, const int64_t *lengths,
                     const int32_t *const *patterns, size_t pattern_count, int32_t *out);
    /* Replace each position outside [0, last] with `last`: in place, or while narrowing from int64. */
    void (*clamp)(size_t n, int32_t last, int32_t *positions);
    void (*positions)(size_t n, const int64_t *values, int32_t last, int32_t *out);
    ort_reduce_kernel reduce[ORTHANT_REDUCTION_COUNT];
    /* Finds the position of each list's least or largest key. Suits long lists, and may read past `keys`. */
    void (*best_floats)(size_t lists, const int32_t *offsets, const double *keys, bool largest, int32_t *out);

    void (*bin)(size_t n, ort_floats x, const ort_axis *axis, int32_t *bins);
    /* Adds values to the sums in `into`; to wd, wdd, min and max only if `spread`. `weights` may be NULL. */
    void (*moments)(size_t n, ort_floats x, const double *weights, bool spread, ort_moments *into);

    /* Unless x[i] is NaN, adds 1 to pairs[2 * i] and x[i] to pairs[2 * i + 1]. */
    void (*count_and_sum)(size_t n, ort_floats x, double *pairs);
    /* Adds x[i] to sums[i], or 1 to missing[i] if it is NaN. */
    void (*pile_up)(size_t n, ort_floats x, double *sums, uint32_t *missing);
    /* Adds the totals of `height` calls of pile_up to `pairs`, which holds a count and a sum for each i. */
    void (*add_piles)(size_t n, const double *sums, const uint32_t *missing, uint32_t height, double *pairs);

    /* Both mask words with `keep`. `word_range` needs n > 0; `word_keys` writes 32 bits of each key from `first`. */
    ort_word_range (*word_range)(size_t n, const int64_t *words, int64_t keep);
    void (*word_keys)(size_t n, const int64_t *words, uint64_t keep, ort_packing packing, unsigned first,
                      uint32_t *keys);
    /* Bit-packs keys of `width` bits (at most 32) into ort_packed_size(n, width) bytes. */
    void (*pack)(size_t n, const uint32_t *keys, unsigned width, uint8_t *out);
    void (*unpack)(size_t n, const uint8_t *packed, const ort_packing *packing, uint32_t *words);
    uint64_t (*checksum)(const void *bytes, size_t size);
    ort_field_kernels field;
} ort_kernels;

/* The size of n bit-packed keys. Key i is in lane i % 8; lanes are little-endian, in interleaved 32-bit words. */
static inline size_t ort_packed_size(size_t n, unsigned width) { return ((n + 7) / 8 * width + 31) / 32 * 32; }

/* Returns the fastest kernels that this CPU supports, or the baseline ones if ORTHANT_ISA=baseline. */
const ort_kernels *ort_kernels_best(void);
const ort_kernels *ort_kernels_baseline(void);

/* Fails if the environment variable ORTHANT_ISA names an instruction set that is unknown, or that this CPU lacks. */
ORTHANT_MUST_USE ort_status ort_kernels_check_environment(ort_error *err);

/* Makes a histogram axis from `bins + 1` rising edges, which must outlive it. */
ort_axis ort_axis_over(const double *edges, size_t bins);
