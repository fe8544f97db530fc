/* collector.h: frees the vectors of a batch that the rest of the program no longer needs. A plan of thousands of cuts
 * or variations then runs in the same cache, and with batches as long, as a plan of ten. Small plans have no collector.
 *
 * What is freed only counts as not computed, so a wrong guess costs time and never changes an answer. */
#pragma once

#include "exec/vector/evaluator.h"

/* NULL for a small plan. It lives in the evaluator's lasting memory. */
ort_collector *ort_collector_open(ort_evaluator *e);
void ort_collector_close(ort_collector *self); /* NULL is allowed */
void ort_collector_begin_batch(ort_collector *self);
/* Records that the node's slot has just been given a vector. */
void ort_collector_note(ort_collector *self, const ort_node *node);
/* The most bytes that had to be kept at once in this batch; 0 if it has collected nothing. */
size_t ort_collector_peak(const ort_collector *self);

void ort_collector_advance(ort_evaluator *e, const ort_node *node);

/* Computes what the node needs, and collects on the way. That moves vectors, so the caller must hold none. */
static inline void ort_advance_to(ort_evaluator *e, const ort_node *node) {
    if (e->collector) ort_collector_advance(e, node);
}

/* Calls ort_advance_to for a mask, unless the abstracts already decide it. */
static inline void ort_advance_to_truth(ort_evaluator *e, const ort_node *mask) {
    if (e->collector && ort_prune_truth(e->pruner, mask) == ORTHANT_UNKNOWN) ort_collector_advance(e, mask);
}
