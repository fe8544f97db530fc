/* groups.h: gives each distinct key of `by=` a group number, from 1. Group 0 takes the rows whose key is NaN, and all
 * the rows of a result without keys. */
#pragma once

#include "plan/program.h"

typedef struct ort_vector {
    const void *data;
    size_t count;
    bool narrow; /* the floats are float32, not double; only for inputs that ort_tally_takes_narrow allows */
} ort_vector;

static inline ort_floats ort_floats_of(ort_vector vector) { return (ort_floats){vector.data, vector.narrow}; }

/* A hash table from keys to group numbers. Set `spec` and `count = 1`, and leave the rest zero. */
typedef struct ort_groups {
    const ort_result_spec *spec;
    size_t count;
    ort_buffer keys; /* spec->key_count scalars for each group */
    uint32_t *slots;
    ort_mapping slots_mapping;
    size_t capacity;
    ort_strings strings;
    ort_buffer scratch;
} ort_groups;

static inline const ort_scalar *ort_group_key(const ort_groups *groups, size_t group) {
    return (const ort_scalar *)groups->keys.bytes + (group - 1) * groups->spec->key_count;
}

/* Makes the table count against `budget`, and use temporary files beyond it. Call it before adding any key. */
void ort_groups_set_budget(ort_groups *groups, ort_budget *budget);

/* Returns the group of one key, adding it if it is new. The key's strings may be from any pool. */
uint32_t ort_groups_find_one(ort_groups *groups, const ort_scalar *key, ort_trap *trap);
/* Writes the group of each of `n` rows (n > 0), adding new ones. Returns true if all the keys are identical. */
bool ort_groups_find(ort_groups *groups, size_t n, const ort_vector *keys, uint32_t *out, ort_trap *trap);

/* Writes the numbers of the `count - 1` groups to `order`, sorted by their keys. */
void ort_groups_sort(ort_groups *groups, uint32_t *order, ort_trap *trap);
void ort_groups_free(ort_groups *groups);
