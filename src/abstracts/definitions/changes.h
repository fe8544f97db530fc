/* changes.h: finds how much of a computed variable is still valid after the grids that it reads have changed. */
#pragma once

#include "base/scope.h"
#include "plan/program.h"

#define ORTHANT_UNCHANGED UINT64_MAX

/* Returns a step of the growing dimension before which both versions of a variable agree, or ORTHANT_UNCHANGED. */
uint64_t ort_first_changed_step(ort_scope *scope, ort_store *store, const ort_column *before, const ort_column *now);

/* Returns a step before which a script, compiled for both versions, gives the same values, or ORTHANT_UNCHANGED.
 * `along` is the loop's dimension that appends extend. If it is -1, any change gives 0. */
uint64_t ort_first_changed_value(ort_scope *scope, const ort_program *before, const ort_program *now, int along);
