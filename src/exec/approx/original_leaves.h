/* original_leaves.h: visits the leaves that a script might need if lossy cells still had their original values. */
#pragma once

#include "exec/approx/originals.h"

/* The pruner is `of_originals`, and has entered the leaf, whose cells are `box`. Threads call this at the same time. It
 * may raise on `trap`. */
typedef void (*ort_original_visitor)(void *context, ort_leaf *leaf, ort_pruner *pruner, const ort_box *box,
                                     ort_trap *trap);

/* Visits those that meet `window`, or all if that is NULL. */
ORTHANT_MUST_USE ort_status ort_visit_original_leaves(const ort_program *program, const ort_box *window, int threads,
                                                      ort_original_visitor visit, void *context, ort_error *err);
