/* hashset.h: a hash set of non-zero 64-bit items (pointers, or indices plus one). The caller computes the hashes and
 * compares the candidates that a lookup returns. A zeroed struct is an empty set. */
#pragma once

#include "base/buffer.h"

typedef struct ort_hash_slot {
    uint64_t hash, item;
} ort_hash_slot;

typedef struct ort_hashset {
    ort_hash_slot *slots;
    size_t capacity, count;
    ort_budget *budget; /* if set, slots beyond this budget go to a temporary file; freeing keeps it */
    ort_mapping mapping;
} ort_hashset;

static inline uint64_t ort_hash_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word ^ (word >> 32)) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

uint64_t ort_hash_bytes(const void *bytes, size_t size);

/* Returns the next item with this hash, or 0 if there are no more. Set `*probe` to 0 before the first call. */
static inline uint64_t ort_hashset_next(const ort_hashset *set, uint64_t hash, size_t *probe) {
    while (set->capacity) {
        const ort_hash_slot *slot = &set->slots[(hash + (*probe)++) & (set->capacity - 1)];
        if (!slot->item || slot->hash == hash) return slot->item;
    }
    return 0;
}

/* Adds an item without checking for duplicates. Returns false when out of memory. */
ORTHANT_MUST_USE bool ort_hashset_add(ort_hashset *set, uint64_t hash, uint64_t item);
void ort_hashset_clear(ort_hashset *set);
void ort_hashset_free(ort_hashset *set);
