/* totals.h: the sum, count and range of the fine cells in each coarse cell of one variable, over a band of steps.
 * Ownership: they belong to their work, which the budget must outlive. */
#pragma once

#include <pthread.h>

#include "abstracts/coarse/coarsening.h"

enum { ORTHANT_TOTALS_CELL_BYTES = 4 * sizeof(double), ORTHANT_TOTALS_LOCKS = 251 };

typedef struct ort_totals {
    const ort_column *column;
    ort_box fine, coarse;
    const ort_coarse_axis *axes[ORTHANT_MAX_DIMENSIONS];
    uint64_t *owners[ORTHANT_MAX_DIMENSIONS]; /* the coarse step of each fine one, both from the start of their box */
    double *sums, *counts, *lows, *highs;
    uint8_t *added; /* for each leaf of the column, in C order; NULL unless a scan is watched */
    pthread_mutex_t locks[ORTHANT_TOTALS_LOCKS]; /* rows of coarse cells share them */
} ort_totals;

ort_totals *ort_totals_make(ort_scope *scope, const ort_coarse_band *band, size_t variable, ort_budget *budget);
/* Of the fine cells of a box alone, so those at its edges are partial. */
ort_totals *ort_totals_within(ort_scope *scope, const ort_coarse_band *band, size_t variable, const ort_box *fine,
                              ort_budget *budget);

/* A whole leaf, from any thread. */
ORTHANT_MUST_USE ort_status ort_totals_add_leaf(ort_totals *self, const ort_box *leaf, const ort_values *values,
                                                ort_error *err);
/* Reads the cells of all the other leaves. */
void ort_totals_read(ort_scope *scope, ort_totals *self, ort_store *store);
/* The same from the totals of the level before. */
void ort_totals_merge(ort_totals *self, const ort_totals *finer);

void ort_totals_write(const ort_totals *self, ort_buffer *out);
/* Adds what lies within `self` of totals that were written for the same level. Damage shows in the cursor. */
void ort_totals_add_written(ort_totals *self, ort_cursor *in);
