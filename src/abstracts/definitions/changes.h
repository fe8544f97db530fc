/* changes.h: how much of what a script computed on a grid still holds after the grid, or another one, has changed. */
#pragma once

#include "base/scope.h"
#include "plan/program.h"

#define ORTHANT_UNCHANGED UINT64_MAX

/* An index along the growing dimension of the variable's layout, before which its two versions have the same cells. */
uint64_t ort_first_changed_step(ort_scope *scope, ort_store *store, const ort_column *before, const ort_column *now);

/* The same for the values of a script that is compiled for both versions. `along` is the loop's dimension that appends
 * extend, or -1, and then any change gives 0. */
uint64_t ort_first_changed_value(ort_scope *scope, const ort_program *before, const ort_program *now, int along);
