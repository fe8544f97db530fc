/* inputs.h: the files, folders and datasets that an operation reads, so that its output can be kept off them.
 *
 * Ownership: a list lies in the arena that it was added to. NULL is the empty list. */
#pragma once

#include "dataset/dataset.h"

typedef struct ort_inputs {
    const char *location; /* an absolute path, or a store's location */
    const struct ort_inputs *next;
} ort_inputs;

/* These two give false without memory. The second adds the files that a dataset stands for, if it does. */
ORTHANT_MUST_USE bool ort_inputs_add(const ort_inputs **list, ort_arena *arena, const char *location);
ORTHANT_MUST_USE bool ort_inputs_add_dataset(const ort_inputs **list, ort_arena *arena, const ort_dataset *dataset);

/* Fails if `output` is the input by any path or link, lies inside it, or holds it. Both are paths or stores'
 * locations, and the output need not exist. */
ORTHANT_MUST_USE ort_status ort_check_apart(const char *output, const char *input, ort_error *err);
ORTHANT_MUST_USE ort_status ort_inputs_check(const ort_inputs *list, const char *output, ort_error *err);
