/* condition_recorder.h: watches one thread's batches for what --remember keeps. It computes nothing itself: a condition
 * that the query did not need in some batch teaches nothing about that leaf. */
#pragma once

#include "exec/vector/evaluator.h"
#include "prune/condition_cache.h"

/* All zeros is one that learns nothing. */
typedef struct ort_condition_recorder {
    const ort_node **empty; /* the filters that have kept nothing of this leaf so far */
    size_t empty_count;
    bool *is_void; /* working memory, by slot: whether a domain is known to have no items */
    ort_buffer empty_leaves;
} ort_condition_recorder;

ORTHANT_MUST_USE ort_status ort_condition_recorder_init(ort_condition_recorder *recorder, const ort_program *program,
                                                        ort_budget *budget, ort_error *err);
void ort_condition_recorder_free(ort_condition_recorder *recorder);

void ort_condition_recorder_begin_leaf(ort_condition_recorder *recorder, ort_evaluator *e);
void ort_condition_recorder_see_batch(ort_condition_recorder *recorder, const ort_evaluator *e);
/* After the last batch of a leaf that has passed `checks`. */
void ort_condition_recorder_end_leaf(ort_condition_recorder *recorder, ort_evaluator *e, const ort_check *const *checks,
                                     size_t count);
