/* build.h: the options of a build or a reorganisation. */
#pragma once

#include "base/child.h"
#include "options/abstracts.h"
#include "options/query.h"

typedef struct ort_build_progress ort_build_progress; /* see write/build_options.h */

/* Which file wins if two have the same variable at the same time: the one that starts first, or last. */
typedef enum ort_overlap { ORTHANT_OVERLAP_FAILS, ORTHANT_OVERLAP_FIRST, ORTHANT_OVERLAP_LAST } ort_overlap;

typedef enum ort_build_mode { ORTHANT_BUILD_NEW, ORTHANT_BUILD_APPEND, ORTHANT_BUILD_REPLACE } ort_build_mode;

typedef struct ort_words {
    const char **items;
    size_t count;
} ort_words;

/* The options that only grids have, as the user wrote them. A text is NULL if it was not given. */
typedef struct ort_grid_choices {
    const char *leaf_shape, *scheme, *order, *criterion, *transform;
    ort_words error_bounds;
    double spread; /* negative if it is not given */
    ort_overlap overlap;
    bool ignore_valid_range;
} ort_grid_choices;

/* One query of a workload. */
typedef struct ort_anticipated {
    const char *text;
    ort_query_options options;
} ort_anticipated;

/* The queries for which a layout is chosen. */
typedef struct ort_workload {
    ort_anticipated *queries;
    size_t count;
    const char *device; /* "disk", "object" or "tape"; NULL for where the dataset is */
    FILE *report;       /* receives the predicted costs; may be NULL */
    bool as_json, only_explains;
} ort_workload;

typedef struct ort_build_options {
    ort_build_mode mode;
    ort_words files;
    const ort_words *friends; /* each a chain of files with the same events as `files` */
    size_t friend_count;
    ort_words columns;      /* comma-separated globs */
    ort_words labels;       /* NAME=VALUE */
    ort_words pack_columns; /* the globs of each group of columns that gets its own packs */
    ort_workload workload;
    const char *tree, *sort_by;
    const char *defined; /* a new variable of an append that a program has computed from the others; may be NULL */
    const char *cluster; /* the STATE of a cluster whose nodes read the files; may be NULL */
    const struct ort_runner *runner; /* runs a grid's bands on that cluster: see exec/runner.h */
    ort_grid_choices grid;
    ort_abstract_requests abstracts;
    bool skip_bad;
    bool repeat;        /* take a file even if it is named twice, or the dataset has it */
    ort_dataset *known; /* in a temporary build for an append: the dataset whose files it must not repeat */
    uint64_t leaf_rows, pack_bytes, memory;
    int threads;
    /* Both are called on the caller's thread. */
    void (*on_progress)(void *context, const ort_build_progress *progress);
    void (*on_message)(void *context, const char *message);
    void *context;
    /* For files that are queried in place: see dataset/deferred.h. */
    bool deferring;     /* store names and types, and not values */
    ort_words deferred; /* or store these columns' values, and keep the others */
    ort_python *reader; /* `deferring` leaves its reader process waiting here, for `deferred` to use */
} ort_build_options;

enum { ORTHANT_LEAST_BUILD_MEMORY = 256 << 20, ORTHANT_USUAL_BUILD_MEMORY = 1 << 30 };
