/* kinds.h: the interface that each kind of result (count, hist, top...) implements, and helpers for it. A "cell" is one
 * group's running state. It must hold no pointers, because its bytes are sent between cluster nodes. */
#pragma once

#include "result/tally.h"

typedef struct ort_finishing {
    ort_tally *tally;
    ort_results *owner;
    ort_result *result;
    const uint32_t *order; /* for each group of the result, its number in the tally */
} ort_finishing;

typedef struct ort_tally_kind {
    size_t (*cell_size)(const ort_result_spec *spec);
    /* Adds `n` entries; `inputs` excludes the keys. If `groups` is NULL, all go to the tally's `sole_group`. */
    void (*add)(ort_tally *tally, size_t n, const uint32_t *groups, const ort_vector *inputs);
    /* Set one of these. `renumbered` maps the groups of `other` to those of `into`, or is NULL if they agree. */
    void (*merge_cell)(const ort_tally *tally, void *into, const void *other);
    void (*merge_kept)(ort_tally *into, ort_tally *other, const uint32_t *renumbered);
    void (*finish)(const ort_finishing *job);
    /* Optional fast path for consecutive groups: adds entry `first + i` of the inputs to group `group + i`. */
    void (*add_across)(ort_tally *tally, uint32_t group, size_t first, size_t n, const ort_vector *inputs);
    ort_moments (*moments)(const ort_tally *tally, const void *cell); /* a cell's sums, for approximate queries */
    /* For a kind that keeps `records`: checks that deserialised ones are safe to merge. */
    bool (*has_sound_records)(const ort_tally *arrived);
} ort_tally_kind;

extern const ort_tally_kind ort_sums_kind, ort_stats_kind, ort_fit_kind, ort_histogram_kind, ort_quantiles_kind,
    ort_select_kind, ort_top_kind, ort_regions_kind, ort_spells_kind;

static inline void *ort_cell(const ort_tally *tally, size_t group) {
    return tally->first_cell + group * tally->cell_size;
}

/* Converts to int64, clamping instead of overflowing, since a deserialised cell may hold any value. */
static inline int64_t ort_clamped_int(double x) {
    return x >= 0x1p63 ? INT64_MAX : x > -0x1p63 ? (int64_t)x : INT64_MIN;
}

size_t ort_no_cell(const ort_result_spec *spec);
void ort_make_cells(ort_tally *tally);
uint32_t *ort_group_numbers(ort_tally *tally, size_t count); /* scratch for `count` group numbers */
void ort_merge_entries(ort_tally *into, ort_tally *other, const uint32_t *renumbered);
void ort_merge_records(ort_tally *into, ort_tally *other, const uint32_t *renumbered); /* ignores `renumbered` */
/* Appends the entries of the select `other`, and its records for `source`. False if those do not cover the entries. */
bool ort_select_append(ort_tally *into, ort_tally *other, size_t source);
void ort_sort_by_word(ort_tally *tally, ort_buffer *records, size_t words, size_t key);
void ort_add_sum(ort_tally *tally, uint32_t group, uint64_t count, double sum);

void *ort_finishing_memory(const ort_finishing *job, size_t size); /* zeroed, and owned by the results */
/* Adds a field to the finished result, with room for `each` values in every group. */
ort_array *ort_add_field(const ort_finishing *job, const char *name, ort_type type, size_t each);

static inline ort_scalar *ort_add_scalars(const ort_finishing *job, const char *name, ort_type type) {
    return (ort_scalar *)ort_add_field(job, name, type, 1)->data;
}

/* Adds the columns of a select or top. `parts` are in the results' memory: for each field, its levels of list lengths
 * (each after one spare element), then its items. `offsets` says where each group's entries start. */
void ort_add_columns(const ort_finishing *job, const int64_t *offsets, const ort_vector *parts);
