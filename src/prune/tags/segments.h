/* segments.h: an index of tags as it is stored. docs/reference/format.md describes the bytes.
 *
 * The rows are cut into segments. In each, a column's values fall into ordered bins, and every bit of the bins' numbers
 * is a bitmap over the rows: a slice. Small bins, and those of several values, also list their members.
 *
 * Ownership: what is loaded lives in the caller's arena. Failures raise on the trap. */
#pragma once

#include "dataset/named.h"

#define ORTHANT_TAG_INDEX_KIND "index"

/* These numbers are part of the format. A bin holds values, those of another ort_state, or NaNs. */
enum { ORTHANT_BIN_OF_NANS = ORTHANT_OVERSIZE + 1, ORTHANT_BIN_KINDS };
enum {
    ORTHANT_SEGMENT_ROWS = 1 << 20,
    ORTHANT_SEGMENT_BINS = 1 << 12,
    ORTHANT_BLOCK_ROWS = 1 << 16, /* a slice is stored by blocks, each one container of CRoaring */
    ORTHANT_SEGMENT_BLOCKS = ORTHANT_SEGMENT_ROWS / ORTHANT_BLOCK_ROWS,
};

/* A value's key orders as it does. A string's is its hash. This turns a number into its key, and back. */
static inline int64_t ort_tag_key(ort_type type, int64_t bits) {
    return type == ORTHANT_FLOAT && bits < 0 ? bits ^ INT64_MAX : bits;
}

typedef struct ort_tag_bin {
    unsigned kind;
    uint32_t count;
    int64_t low, high;
    ort_ref members; /* may be empty if low is high */
} ort_tag_bin;

/* One column in one segment. */
typedef struct ort_tag_column {
    ort_tag_bin *bins; /* NULL until it is loaded */
    size_t bin_count;
    size_t value_bins; /* they come first */
    unsigned slice_count;
    ort_ref *slices; /* for each bit, lowest first, and each block. Empty where the bit is never set */
} ort_tag_column;

typedef struct ort_tag_segment {
    uint64_t first, rows;
    const ort_ref *pieces; /* for each column */
    ort_ref *headers;      /* the start of each */
} ort_tag_segment;

typedef struct ort_tag_index {
    size_t column_count; /* they are the abstract's sources */
    ort_type *types;
    size_t segment_count;
    ort_tag_segment *segments;
} ort_tag_index;

static inline size_t ort_tag_block_count(uint64_t rows) { return (rows + ORTHANT_BLOCK_ROWS - 1) / ORTHANT_BLOCK_ROWS; }

static inline unsigned ort_tag_slice_count(size_t bins) {
    return bins > 1 ? 64 - (unsigned)__builtin_clzll(bins - 1) : 0;
}

/* Fails unless it covers `rows`. `scratch` is the caller's to free. */
ort_tag_index ort_tag_index_load(ort_store *store, const ort_named *named, uint64_t rows, ort_buffer *scratch,
                                 ort_arena *arena, ort_trap *trap);
ort_tag_column ort_tag_column_load(ort_store *store, const ort_tag_segment *segment, size_t column, ort_buffer *scratch,
                                   ort_arena *arena, ort_trap *trap);

/* These write only the size and checksum of each ort_ref, since each part is stored right after the one before. */
void ort_tag_index_write(const ort_tag_index *index, ort_buffer *out);
void ort_tag_column_write(const ort_tag_column *column, ort_buffer *out);

_Noreturn void ort_tag_refuse(const ort_store *store, const ort_ref *ref, ort_trap *trap);
