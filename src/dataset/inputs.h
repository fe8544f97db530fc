/* inputs.h: lists the files, folders and datasets that an operation reads, so that its output never overwrites one.
 *
 * Ownership: a list lives in the arena passed when adding to it. NULL is the empty list. */
#pragma once

#include "base/scope.h"
#include "dataset/dataset.h"

typedef struct ort_inputs {
    const char *location; /* an absolute path, or a store's location */
    const struct ort_inputs *next;
} ort_inputs;

/* Add a location, or a dataset and any source files that it reads in place. Both return false when out of memory. */
ORTHANT_MUST_USE bool ort_inputs_add(const ort_inputs **list, ort_arena *arena, const char *location);
ORTHANT_MUST_USE bool ort_inputs_add_dataset(const ort_inputs **list, ort_arena *arena, const ort_dataset *dataset);
/* These two add to `scope->inputs`. */
void ort_scope_reads(ort_scope *scope, const ort_inputs *inputs);
void ort_scope_reads_dataset(ort_scope *scope, const ort_dataset *dataset);

/* Fails if `output` is `input` by any path or link, lies inside it, or contains it. Both are paths or store locations,
 * and the output need not exist. */
ORTHANT_MUST_USE ort_status ort_check_apart(const char *output, const char *input, ort_error *err);
ORTHANT_MUST_USE ort_status ort_inputs_check(const ort_inputs *list, const char *output, ort_error *err);
