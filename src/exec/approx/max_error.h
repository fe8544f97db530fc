/* max_error.h: how far what a program computes from lossy values may be from what their originals would give. */
#pragma once

#include "prune/pruner.h"

/* Marks, by slot, the nodes whose values may differ on the originals. */
void ort_find_uncertain(const ort_program *program, bool *is_uncertain);

/* These two are about the node of the tree that a pruner of originals has entered. A drift holds in each of its cells.
 * It is infinite where it is not known, and where a value may be NaN on one side only. */
void ort_find_max_errors(ort_pruner *pruner, const bool *is_uncertain, double *max_errors);
/* Whether the originals would give the domain the same items. */
bool ort_has_sure_items(ort_pruner *pruner, const bool *is_uncertain, const ort_node *domain);

/* The drift of a script's value, over a whole grid. */
ORTHANT_MUST_USE ort_status ort_max_error_of_script(const ort_program *program, double *out, ort_error *err);
/* The same for any script, by running it on an interval in each cell of the leaves that meet `window`. That reads the
 * data. It is infinite if the originals might give some cell another int or bool, or a value where it has none. */
ORTHANT_MUST_USE ort_status ort_max_error_of_cells(const ort_program *program, const ort_box *window, int threads,
                                                   double *out, ort_error *err);
