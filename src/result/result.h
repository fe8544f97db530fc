/* result.h: finished results, as arrays with an element for each group. */
#pragma once

#include "plan/program.h"

/* Each element is a value, or lists nested `depth` deep. */
typedef struct ort_array {
    const char *name;
    ort_type type;
    bool is_column; /* of select, top or regions; these have cells, min, max, mean, then NAME_low and NAME_high */
    bool is_bound;  /* NAME_low and NAME_high of an estimate: after the other fields, and in their order */
    unsigned depth;
    struct {
        const int64_t *offsets; /* NULL if every list has `size` items */
        size_t size;
    } levels[ORTHANT_MAX_LIST_DEPTH + 1];
    const void *data;
    ort_calendar calendar;
    bool is_time;           /* the floats are moments */
    const int64_t *present; /* if not NULL, a value is null where this is 0 */
} ort_array;

/* Where list `i` of a level starts in the level below. */
static inline size_t ort_array_start(const ort_array *array, unsigned level, size_t i) {
    return array->levels[level].offsets ? (size_t)array->levels[level].offsets[i] : i * array->levels[level].size;
}

/* Group g has the value at (place of g) / stride % count. */
typedef struct ort_key_array {
    ort_array values;
    size_t stride, count;
} ort_key_array;

typedef struct ort_result {
    const ort_result_spec *spec;
    size_t group_count; /* 1 without keys */
    ort_key_array *keys;
    const uint32_t *places; /* NULL if each group's is its number */
    ort_array *fields;
    size_t field_count;
} ort_result;

/* Where a group's key lies in `keys[k].values`. Groups are in the order of their keys. */
static inline size_t ort_key_position(const ort_result *result, size_t k, size_t group) {
    return (result->places ? result->places[group] : group) / result->keys[k].stride % result->keys[k].count;
}

typedef struct ort_scan {
    double seconds;
    uint64_t bytes_read, leaves_read, leaves_total;
    uint64_t bytes_fetched, requests; /* over the network */
    uint64_t packs_recalled;
    int threads;
    const char *isa;
    /* Of a job on a cluster. */
    char job[24]; /* empty without one */
    uint64_t tasks, tasks_rerun, bytes_local, bytes_peer, bytes_origin;
    double share; /* of its rows that are in the results */
} ort_scan;

struct ort_results {
    ort_program *program; /* for its specs: its columns went with the dataset */
    ort_arena arena;
    ort_budget budget;
    ort_buffer large; /* the ort_buffer of each array that may spill */
    ort_strings strings;
    ort_result *items; /* one for each of the program's results; NULL after --explain */
    ort_buffer plan;   /* lines that each end in a NUL, after --explain */
    ort_scan scan;
    atomic_size_t sharers; /* owners besides the first; each calls ort_results_free */
    bool is_approximate;
    bool has_requested_recall; /* of a script: the packs that it needs from tape are wanted */
    ort_results *lender;       /* of the program, the strings and the budget, if these results were split off */
};

/* Drops the finished results. */
void ort_results_clear(ort_results *results);
/* Moves the finished results to a handle of their own, which keeps `results` alive. NULL without memory. */
ort_results *ort_results_split_off(ort_results *results);
/* Zeros, which live as long as the results. NULL without memory. */
void *ort_results_allocate(ort_results *results, size_t size);

/* NULL if there is none. */
const ort_array *ort_result_field(const ort_result *result, const char *name);
