/* result.h: the finished results of a query, as arrays with one element for each group. */
#pragma once

#include "plan/program.h"

/* One field or key of a result. Each element is a value, or lists nested `depth` deep. */
typedef struct ort_array {
    const char *name;
    ort_type type;
    bool is_column; /* a column of select, top or regions (cells, min, max, mean, NAME_low, NAME_high) */
    bool is_bound;  /* an estimate's NAME_low or NAME_high; these follow the other fields, in their order */
    unsigned depth;
    struct {
        const int64_t *offsets; /* NULL if every list has `size` items */
        size_t size;
    } levels[ORTHANT_MAX_LIST_DEPTH + 1];
    const void *data;
    ort_calendar calendar;
    bool is_time;           /* the floats are seconds since 1970 in `calendar` */
    const int64_t *present; /* if not NULL, a value is null where this is 0 */
} ort_array;

/* Returns the index in the next level down at which list `i` of `level` starts. */
static inline size_t ort_array_start(const ort_array *array, unsigned level, size_t i) {
    return array->levels[level].offsets ? (size_t)array->levels[level].offsets[i] : i * array->levels[level].size;
}

/* The values of one `by=` key. A group's value is at index place / stride % count, for its entry in `places`. */
typedef struct ort_key_array {
    ort_array values;
    size_t stride, count;
} ort_key_array;

typedef struct ort_result {
    const ort_result_spec *spec;
    size_t group_count; /* 1 without keys */
    ort_key_array *keys;
    const uint32_t *places; /* each group's position among all combinations of keys; NULL if that is its number */
    ort_array *fields;
    size_t field_count;
} ort_result;

/* Returns the index of a group's key in `keys[k].values`. Groups are sorted by their keys. */
static inline size_t ort_key_position(const ort_result *result, size_t k, size_t group) {
    return (result->places ? result->places[group] : group) / result->keys[k].stride % result->keys[k].count;
}

typedef struct ort_scan {
    double seconds;
    uint64_t bytes_read, leaves_read, leaves_total;
    uint64_t bytes_fetched, requests; /* what was read over the network */
    uint64_t packs_recalled;
    int threads;
    const char *isa;
    /* The members below are for a query that ran as a job on a cluster. */
    char job[24]; /* the job's name; empty if there was no job */
    uint64_t tasks, tasks_rerun, bytes_local, bytes_peer, bytes_origin;
    double share; /* the fraction of the job's rows that the results cover */
} ort_scan;

struct ort_results {
    ort_program *program; /* describes the results; its columns are invalid once the dataset is closed */
    ort_arena arena;
    ort_budget budget;
    ort_buffer large; /* an ort_buffer for each large array, which may be backed by a temporary file */
    ort_strings strings;
    ort_result *items; /* one for each of the program's results; NULL after --explain */
    ort_buffer plan;   /* after --explain: the plan, as NUL-terminated lines */
    ort_scan scan;
    atomic_size_t sharers; /* owners besides the first; each calls ort_results_free */
    bool is_approximate;
    ort_results *lender; /* if these results were split off: the owner of their program, strings and budget */
};

/* Frees the finished results, and keeps the program and the handle. */
void ort_results_clear(ort_results *results);
/* Moves the finished results to a new handle, which keeps `results` alive. Returns NULL when out of memory. */
ort_results *ort_results_split_off(ort_results *results);
/* Allocates zeroed memory that lives as long as the results. Returns NULL when out of memory. */
void *ort_results_allocate(ort_results *results, size_t size);

/* Finds a result's field by name, ignoring the columns of select, top and regions. Returns NULL if there is none. */
const ort_array *ort_result_field(const ort_result *result, const char *name);
