/* refine.h: the rounds of an approximate query. The first walks the tree and reads no leaf. Each later one reads the
 * leaves that widen the bounds most. */
#pragma once

#include "exec/worker.h"

static inline bool ort_is_approximate(const ort_task *task) { return task->options->approximate && !task->take; }

/* Whether the first walk of a task reads no leaf. With no tolerance at all, every one would be read in the end. */
static inline bool ort_puts_off_reading(const ort_task *task) {
    return ort_is_approximate(task) && task->options->tolerance > 0;
}

/* Adds to the tallies the bounds that the abstracts give for the worker's current leaf. Raises on the worker's trap. */
void ort_bound_unread_leaf(ort_worker *w, ort_unread_leaf *leaf);

/* Refuses a program with a result that has no bounds. */
ORTHANT_MUST_USE ort_status ort_check_boundable(const ort_program *program, ort_error *err);

/* For a worker that holds the tallies and the unread leaves of all. Finishes `results` with their bounds, and gives in
 * `next` the leaves to read for better ones: none, once they are within the tolerance. Raises on the worker's trap. */
void ort_refine(ort_worker *all, ort_results *results, ort_unread *next);
