/* entries.h: keeps whole rows, column by column, for the results that need them: select, top and quantiles. */
#pragma once

#include "result/groups.h"

/* Rows stored as flat arrays ("parts"). A list field has one part for each level of lengths, then one of its items. */
typedef struct ort_entries {
    size_t count, part_count;
    struct ort_entry_part {
        ort_type type;
        bool holds_lengths;
        ort_buffer values;
    } * parts;
    bool is_ranked;    /* top and quantiles: `groups` is kept, and values and row order come first */
    ort_buffer groups; /* the uint32_t group of each entry */
    ort_strings strings;
    ort_buffer positions[2], offsets, views; /* working memory */
} ort_entries;

void ort_entries_init(ort_entries *entries, const ort_result_spec *spec, ort_budget *budget, ort_trap *trap);

/* Appends the `n` entries of `parts` at positions `at`, or the first `n` if that is NULL. NULL `groups` means 0. */
void ort_entries_add(ort_entries *entries, const ort_vector *parts, const uint32_t *groups, const size_t *at, size_t n,
                     ort_trap *trap);
/* Returns a vector for each part. They are valid until the entries change. */
const ort_vector *ort_entries_parts(ort_entries *entries, ort_trap *trap);

void ort_entries_clear(ort_entries *entries);
void ort_entries_free(ort_entries *entries);
