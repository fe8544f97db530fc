/* refine.h: the rounds of an approximate query. The first walks the tree and reads no leaf. Each later one reads the
 * leaves that widen the bounds most. */
#pragma once

#include "exec/worker.h"

/* Refuses a program with a result that has no bounds. */
ORTHANT_MUST_USE ort_status ort_check_boundable(const ort_program *program, ort_error *err);

/* For a worker that holds the tallies and the unread leaves of all. Finishes `results` with their bounds, and gives in
 * `next` the leaves to read for better ones: none, once they are within the tolerance. Raises on the worker's trap. */
void ort_refine(ort_worker *all, ort_results *results, ort_unread *next);
