/* located_steps.h: the variables of a dataset, at the steps that the keys of some results have. */
#pragma once

#include "formats/out/assembly.h"

/* For each value of a key's coordinate in `keys`, its step along a dimension of the dataset. `coordinate` holds that
 * dimension's coordinate alone, and is NULL if it has none. Gives NULL unless each value lies at exactly one step. */
const uint64_t *ort_steps_of_key(ort_scope *scope, ort_grid *keys, size_t key, ort_grid *coordinate, uint64_t length);

/* The context of ort_read_at_steps. `steps` has an item for each of the variable's dimensions; NULL takes all. */
void *ort_variable_at_steps(ort_scope *scope, ort_grid *grid, size_t variable, const uint64_t *const *steps);
ort_status ort_read_at_steps(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err);
