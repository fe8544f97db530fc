/* scores.h: gathers the cells whose score may be above 0, and connects them. All belongs to the scope. */
#pragma once

#include <pthread.h>

#include "abstracts/regions/table.h"

typedef struct ort_scores {
    const ort_loop_space *space;
    pthread_mutex_t lock;
    ort_budget budget;
    ort_buffer stretches, spare, connected;
} ort_scores;

/* Past the options' memory, the cells spill to temporary files. */
ort_scores *ort_scores_open(ort_scope *scope, const ort_loop_space *space, const ort_query_options *options);

/* The cells at `places`, in C order, have scores from `low` to `high`. Scores past 0 and 1 count as those, and NaN as
 * 0. Threads may call this at the same time. */
ORTHANT_MUST_USE ort_status ort_scores_add(ort_scores *scores, size_t count, const int64_t *places, const double *low,
                                           const double *high, ort_error *err);

/* Adds the regions to `list`. Raises if a cell was given twice. */
void ort_scores_connect(ort_scope *scope, ort_scores *scores, ort_region_list *list);
