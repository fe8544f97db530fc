/* tests.h: the rows of one segment that may pass a test of one column, and what it costs to find them. Costs are in
 * bytes read, and computing counts as bytes too.
 *
 * Ownership: ort_tag_search_free releases all, after a failure too. Failures raise on the formulas' trap. */
#pragma once

#include "prune/tags/bitmaps.h"
#include "prune/tags/formula.h"
#include "prune/tags/segments.h"

/* Set the first three and leave the rest zero. */
typedef struct ort_tag_search {
    ort_formulas *formulas;
    ort_store *store;
    const ort_type *types; /* by the formulas' numbers of columns */
    const ort_tag_column *columns;
    uint32_t rows;
    ort_buffer bitmaps; /* a stack, for the caller too */
    ort_buffer bytes, hints, slices;
    ort_codec codec;
    ort_chunk chunk;
    ort_arena loaded;
    void **parts[ORTHANT_FORMULA_COLUMNS]; /* what is loaded of each bin, and then of each slice */
    uint8_t verdicts[ORTHANT_SEGMENT_BINS];
    uint16_t wanted_before[ORTHANT_SEGMENT_BINS + 1];
} ort_tag_search;

/* Moves on to a segment, whose columns are borrowed. */
void ort_tag_search_enter(ort_tag_search *search, const ort_tag_column *columns, uint32_t rows);
void ort_tag_search_free(ort_tag_search *search);

/* What a request costs beside its bytes. */
static inline double ort_request_cost(const ort_store *store) { return ort_store_takes_hints(store) ? 8192 : 256; }

/* Sets the test's `share`, `cost` and `cost_if_sliced`. */
void ort_test_estimate(ort_tag_search *search, ort_formula *test);
/* Its cost where only this fraction of the blocks has rows left. */
static inline double ort_test_cost(const ort_formula *test, double blocks) {
    return ORTHANT_MIN(test->cost, test->cost_if_sliced * blocks);
}
/* The fraction of the blocks in which there are some of these rows. */
double ort_blocks_touched(const ort_tag_search *search, const roaring_bitmap_t *rows);

/* These two are for a test that has been estimated. The first tells the store what the second will read of all rows. */
void ort_test_hint(ort_tag_search *search, const ort_formula *test);
/* Takes out of `rows` those that cannot pass. */
void ort_test_narrow(ort_tag_search *search, const ort_formula *test, roaring_bitmap_t *rows);
