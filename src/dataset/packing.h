/* packing.h: how a dataset's leaves are gathered into chunks and packs. Only writers need it, so it is kept in the
 * provenance, under "packing": docs/reference/format.md lists the keys. */
#pragma once

#include "dataset/provenance.h"

/* A writer holds a few packs at once. */
enum { ORTHANT_PACKS_IN_MEMORY = 8 };

/* Has later writers keep to `value`, whose reference it takes. JSON's null undoes that. */
ORTHANT_MUST_USE ort_status ort_packing_set(json_t *provenance, const char *key, json_t *value, ort_error *err);
/* NULL if nothing was chosen. */
json_t *ort_packing_get(const json_t *provenance, const char *key);

/* With 0 it changes nothing. */
ORTHANT_MUST_USE ort_status ort_packing_set_size(json_t *provenance, uint64_t size, ort_error *err);
/* 0 if none was chosen. */
uint64_t ort_packing_size(const json_t *provenance);
/* As much of that as `memory` allows; and the same for a dataset's current version. */
uint64_t ort_packing_size_within(const json_t *provenance, uint64_t memory);
ORTHANT_MUST_USE ort_status ort_packing_inherit_size(ort_dataset *dataset, uint64_t memory, uint64_t *out,
                                                     ort_error *err);
/* Refuses a size that `memory` does not allow. */
ORTHANT_MUST_USE ort_status ort_packing_check_size(uint64_t size, uint64_t memory, ort_error *err);

/* Sets "groups", unless `count` is 0. Each text is a group's globs, parted by commas; "*" alone is no grouping. */
ORTHANT_MUST_USE ort_status ort_packing_set_groups(json_t *provenance, const char *const *texts, size_t count,
                                                   ort_error *err);
/* The first of `groups`, which may be NULL, with the column's name or a glob for it; or else the one after the last. */
size_t ort_packing_group_of(const json_t *groups, const char *column);
