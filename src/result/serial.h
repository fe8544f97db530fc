/* serial.h: unfinished results as bytes, so that those of other processes and earlier runs merge as threads' do.
 *
 * The bytes are for the same program. A cluster's journal keeps them, so they and the cells of each kind of result are
 * part of its format: see docs/reference/format.md. Whoever stores or sends them adds a checksum. */
#pragma once

#include "result/tally.h"

/* A failure shows in `out`. */
void ort_tallies_write(const ort_tally *tallies, size_t count, ort_buffer *out);

/* The sum of such bytes. It starts as zeros, must stay where it is, and after a failure can only be freed. */
typedef struct ort_merger {
    ort_results *results; /* borrowed: it gives the program and the budget */
    ort_tally *tallies;   /* one for each result */
    ort_tally arrived;
    ort_cursor in;
    ort_results *preview;
    ort_trap trap;
} ort_merger;

ORTHANT_MUST_USE ort_status ort_merger_open(ort_merger *merger, ort_results *results, ort_error *err);
ORTHANT_MUST_USE ort_status ort_merger_add(ort_merger *merger, ort_cursor bytes, ort_error *err);
/* What a node of the tree gives a count, a total or a mean by its abstracts. */
ORTHANT_MUST_USE ort_status ort_merger_add_sum(ort_merger *merger, size_t result, uint32_t group, uint64_t count,
                                               double sum, ort_error *err);
/* The histograms and summaries so far, for the caller to free. The kinds that keep their entries are left out. */
ORTHANT_MUST_USE ort_status ort_merger_preview(ort_merger *merger, ort_results **out, ort_error *err);
/* Fills the items of the results. */
ORTHANT_MUST_USE ort_status ort_merger_finish(ort_merger *merger, ort_error *err);
void ort_merger_free(ort_merger *merger);
