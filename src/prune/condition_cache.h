/* condition_cache.h: what earlier queries found by reading, and kept in the cache: the leaves in which a condition
 * holds for no item, or a check fails for none. Each page of leaves is kept with its fingerprint, so what is remembered
 * can never go out of date: other data, or another condition, has another fingerprint. */
#pragma once

#include "plan/program.h"

/* Whether `node`, the mask of a filter or the fault of a check over `domain`, can be cached. */
static inline bool ort_is_memorable(const ort_node *domain, const ort_node *node) { return node->domain == domain; }

/* Adds to `findings` the leaves that the cache rules out for the dataset in `store`; none if it cannot be read. */
ORTHANT_MUST_USE ort_status ort_condition_cache_apply(const ort_program *program, ort_findings *findings,
                                                      const ort_store *store, ort_error *err);

/* Records that the condition or fault in `slot` was 0 for every item of leaf `code`. */
typedef struct ort_empty_leaf {
    uint64_t slot, code;
} ort_empty_leaf;

/* Adds to what is remembered, and reorders `empty_leaves`. `*kept` is false if the cache would not take it all. */
ORTHANT_MUST_USE ort_status ort_remember(const ort_program *program, const ort_store *store, ort_buffer *empty_leaves,
                                         bool *kept, ort_error *err);
