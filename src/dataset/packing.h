/* packing.h: the user's choices of how leaves are grouped into chunks and packs (data objects). Only writers need them,
 * so they are kept in the provenance JSON under "packing". docs/reference/format.md lists the keys. */
#pragma once

#include "dataset/provenance.h"

/* How many packs a writer may hold in memory at once. This limits the pack size for a given memory. */
enum { ORTHANT_PACKS_IN_MEMORY = 8 };

/* Records a choice for later writers, stealing the reference to `value`. JSON null removes the choice. */
ORTHANT_MUST_USE ort_status ort_packing_set(json_t *provenance, const char *key, json_t *value, ort_error *err);
/* Returns the recorded choice for `key` as a borrowed reference, or NULL if there is none. */
json_t *ort_packing_get(const json_t *provenance, const char *key);

/* Records the pack size in bytes. A `size` of 0 changes nothing. */
ORTHANT_MUST_USE ort_status ort_packing_set_size(json_t *provenance, uint64_t size, ort_error *err);
/* Returns the recorded pack size in bytes, or 0 if there is none. */
uint64_t ort_packing_size(const json_t *provenance);
/* Get the recorded pack size, reduced to what `memory` allows: from a provenance, or from a dataset's own. */
uint64_t ort_packing_size_within(const json_t *provenance, uint64_t memory);
ORTHANT_MUST_USE ort_status ort_packing_inherit_size(ort_dataset *dataset, uint64_t memory, uint64_t *out,
                                                     ort_error *err);
/* Fails if packs of `size` bytes are too large for a writer with `memory` bytes. */
ORTHANT_MUST_USE ort_status ort_packing_check_size(uint64_t size, uint64_t memory, ort_error *err);

/* Records which columns share packs, unless `count` is 0. Each text is one group's globs; a lone "*" clears them. */
ORTHANT_MUST_USE ort_status ort_packing_set_groups(json_t *provenance, const char *const *texts, size_t count,
                                                   ort_error *err);
/* Returns the index of the first group that matches `column`, or the number of groups. `groups` may be NULL. */
size_t ort_packing_group_of(const json_t *groups, const char *column);
