/* max_error.h: how far what a program computes from lossy values may be from what their originals would give. */
#pragma once

#include "prune/pruner.h"

/* Marks, by slot, the nodes whose values may differ on the originals. */
void ort_find_uncertain(const ort_program *program, bool *is_uncertain);

/* Gives, by slot, how far a value may be from the original's in any cell of the tree node that the pruner has entered.
 * The pruner must be `of_originals`. An error is infinite if it is unknown, or if only one of the two may be NaN. */
void ort_find_max_errors(ort_pruner *pruner, const bool *is_uncertain, double *max_errors);
/* Whether the originals would give the domain the same items in that tree node. */
bool ort_has_sure_items(ort_pruner *pruner, const bool *is_uncertain, const ort_node *domain);

/* The largest error of a script's value over a whole grid, from the abstracts alone. */
ORTHANT_MUST_USE ort_status ort_max_error_of_script(const ort_program *program, double *out, ort_error *err);
/* The largest error of any script, found by running it on an interval in each cell of the leaves that meet `window`.
 * That reads the data. It is infinite if the originals might give some cell another int or bool, or a value where it
 * has none. */
ORTHANT_MUST_USE ort_status ort_max_error_of_cells(const ort_program *program, const ort_box *window, int threads,
                                                   double *out, ort_error *err);
