/* losses.h: decides which variables are stored lossily, within what bound, and what error their cells already have. */
#pragma once

#include "write/grid_writer/variable.h"

typedef struct ort_error_bound {
    const char *variable;
    double bound;
} ort_error_bound;

/* Parses a text such as "tas=0.1,pr=1e-6" into a list in the arena, which ends with a zeroed item. */
ORTHANT_MUST_USE ort_status ort_error_bounds_parse(const char *text, ort_arena *arena, const ort_error_bound **out,
                                                   ort_error *err);

/* Applies the options' error bounds to the columns that they name. `plans` has one item for each column. */
ORTHANT_MUST_USE ort_status ort_losses_choose(const ort_grid_options *options, ort_column *columns,
                                              const ort_variable_plan *plans, size_t count, ort_arena *arena,
                                              ort_error *err);

ort_slab_loss ort_loss_of_plan(const ort_grid_options *options, const ort_variable_plan *plan);
