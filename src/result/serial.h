/* serial.h: serialises unfinished results (tallies), so that those of other processes and earlier runs can be merged.
 *
 * Writer and reader must have compiled the same program. A cluster's journal keeps these bytes, so they and every
 * kind's cells are a stored format: see docs/reference/format.md. Whoever stores or sends them adds a checksum. */
#pragma once

#include "result/tally.h"

/* Appends the serialised tallies to `out`. Sets `out->failed` when out of memory. */
void ort_tallies_write(const ort_tally *tallies, size_t count, ort_buffer *out);

/* Merges serialised tallies into results. It starts zeroed, must not move, and after a failure can only be freed. */
typedef struct ort_merger {
    ort_results *results; /* supplies the program and the memory budget; borrowed */
    ort_tally *tallies;   /* one for each result */
    ort_tally arrived;
    ort_cursor in;
    ort_results *preview;
    ort_trap trap;
} ort_merger;

ORTHANT_MUST_USE ort_status ort_merger_open(ort_merger *merger, ort_results *results, ort_error *err);
ORTHANT_MUST_USE ort_status ort_merger_add(ort_merger *merger, ort_cursor bytes, ort_error *err);
/* Adds a count and a sum, which the index gives for an unread subtree, to one group of a count, total or mean. */
ORTHANT_MUST_USE ort_status ort_merger_add_sum(ort_merger *merger, size_t result, uint32_t group, uint64_t count,
                                               double sum, ort_error *err);
/* Finishes a copy of the histograms and summaries so far, for the caller to free. Other kinds are left out. */
ORTHANT_MUST_USE ort_status ort_merger_preview(ort_merger *merger, ort_results **out, ort_error *err);
/* Finishes the merged tallies into the `items` of the results that the merger was opened on. */
ORTHANT_MUST_USE ort_status ort_merger_finish(ort_merger *merger, ort_error *err);
void ort_merger_free(ort_merger *merger);
