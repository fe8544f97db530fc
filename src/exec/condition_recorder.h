/* condition_recorder.h: watches one thread's batches for what --remember keeps. It computes nothing itself: a condition
 * that the query did not need in some batch teaches nothing about that leaf. */
#pragma once

#include "exec/vector/evaluator.h"
#include "prune/condition_cache.h"

/* All zeros is one that learns nothing. */
typedef struct ort_learner {
    const ort_node **empty; /* the filters that have kept nothing of this leaf so far */
    size_t empty_count;
    bool *is_void; /* working memory, by slot: whether a domain is known to have no items */
    ort_buffer lessons;
} ort_learner;

ORTHANT_MUST_USE ort_status ort_learner_init(ort_learner *learner, const ort_program *program, ort_budget *budget,
                                             ort_error *err);
void ort_learner_free(ort_learner *learner);

void ort_learner_begin_leaf(ort_learner *learner, ort_evaluator *e);
void ort_learner_see_batch(ort_learner *learner, const ort_evaluator *e);
/* After the last batch of a leaf that has passed `checks`. */
void ort_learner_end_leaf(ort_learner *learner, ort_evaluator *e, const ort_check *const *checks, size_t count);
