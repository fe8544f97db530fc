/* located_steps.h: reads a dataset's variables at just the steps that appear as keys in a query's results. */
#pragma once

#include "formats/out/assembly.h"

/* For each value of the variable `key` in `keys`, finds its step along a dataset's dimension of `length` steps.
 * `coordinate` holds only that dimension's coordinate, or is NULL. Returns NULL unless each is at exactly one step. */
const uint64_t *ort_steps_of_key(ort_scope *scope, ort_grid *keys, size_t key, ort_grid *coordinate, uint64_t length);

/* Makes the context for ort_read_at_steps. `steps` has a list of steps for each dimension, or NULL for all of them. */
void *ort_variable_at_steps(ort_scope *scope, ort_grid *grid, size_t variable, const uint64_t *const *steps);
ort_status ort_read_at_steps(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err);
