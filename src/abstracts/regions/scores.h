/* scores.h: gathers the cells whose score may be above 0, and connects them into regions. The scope owns the result. */
#pragma once

#include <pthread.h>

#include "abstracts/regions/table.h"

typedef struct ort_scores {
    const ort_loop_space *space;
    pthread_mutex_t lock;
    ort_budget budget;
    ort_buffer stretches, spare, connected;
} ort_scores;

/* Makes an empty set of scored cells. Beyond the options' memory limit, it uses temporary files. */
ort_scores *ort_scores_open(ort_scope *scope, const ort_loop_space *space, const ort_query_options *options);

/* Adds cells by their indices in C order (`places`), each with a lower and an upper bound on its score. Scores are
 * clamped to [0, 1], and NaN counts as 0. Thread-safe. */
ORTHANT_MUST_USE ort_status ort_scores_add(ort_scores *scores, size_t count, const int64_t *places, const double *low,
                                           const double *high, ort_error *err);

/* Connects neighbouring cells into regions, and adds those to `list`. Raises if a cell was added twice. */
void ort_scores_connect(ort_scope *scope, ort_scores *scores, ort_region_list *list);
