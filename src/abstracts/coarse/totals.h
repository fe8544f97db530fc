/* totals.h: the sum, count, minimum and maximum of the fine cells in each coarse cell of one variable, over a band of
 * steps. Ownership: totals belong to their scope, and the budget must outlive it. */
#pragma once

#include <pthread.h>

#include "abstracts/coarse/coarsening.h"

enum { ORTHANT_TOTALS_CELL_BYTES = 4 * sizeof(double), ORTHANT_TOTALS_LOCKS = 251 };

typedef struct ort_totals {
    const ort_column *column;
    ort_box fine, coarse;
    const ort_coarse_axis *axes[ORTHANT_MAX_DIMENSIONS];
    uint64_t *owners[ORTHANT_MAX_DIMENSIONS]; /* the coarse index of each fine index, each within its box */
    double *sums, *counts, *lows, *highs;
    uint8_t *added; /* whether each leaf has been added, in C order; NULL unless a query is watched */
    pthread_mutex_t locks[ORTHANT_TOTALS_LOCKS]; /* a row of coarse cells is guarded by one of these */
} ort_totals;

ort_totals *ort_totals_make(ort_scope *scope, const ort_coarse_band *band, size_t variable, ort_budget *budget);
/* Makes empty totals for only the fine cells in the box `fine`, so coarse cells at its edges are incomplete. */
ort_totals *ort_totals_within(ort_scope *scope, const ort_coarse_band *band, size_t variable, const ort_box *fine,
                              ort_budget *budget);

/* Adds the cells of a whole leaf, unless it has been added before. Any thread may call it. */
ORTHANT_MUST_USE ort_status ort_totals_add_leaf(ort_totals *self, const ort_box *leaf, const ort_values *values,
                                                ort_error *err);
/* Reads from the store, and adds, every leaf that ort_totals_add_leaf has not added. */
void ort_totals_read(ort_scope *scope, ort_totals *self, ort_store *store);
/* Adds the totals of the next finer level, instead of reading cells. */
void ort_totals_merge(ort_totals *self, const ort_totals *finer);

void ort_totals_write(const ort_totals *self, ort_buffer *out);
/* Adds the overlapping part of totals that ort_totals_write wrote for the same level. Damage sets `in->failed`. */
void ort_totals_add_written(ort_totals *self, ort_cursor *in);
