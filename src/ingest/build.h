/* build.h: makes a dataset from files, or adds them to one. */
#pragma once

#include "base/child.h"
#include "compile/options.h"
#include "formats/in/merge.h"
#include "write/commit.h"
#include "write/table_writer.h"

typedef enum ort_build_mode { ORTHANT_BUILD_NEW, ORTHANT_BUILD_APPEND, ORTHANT_BUILD_REPLACE } ort_build_mode;

typedef struct ort_words {
    const char **items;
    size_t count;
} ort_words;

typedef struct ort_build_progress {
    double done; /* from 0 to 1 */
    const char *file;
    bool is_grid;
    uint64_t rows_added; /* or cells */
    size_t files_skipped;
    size_t files_known; /* that an append left out, since the dataset has them */
    bool is_unchanged;  /* it has them all, so no version was made */
    ort_table_size size;
} ort_build_progress;

/* The texts may be NULL. */
typedef struct ort_grid_choices {
    const char *leaf_shape, *scheme, *order, *criterion, *transform;
    ort_words error_bounds;
    double spread; /* negative if it is not given */
    ort_overlap overlap;
    bool ignore_valid_range;
} ort_grid_choices;

typedef struct ort_anticipated {
    const char *text;
    ort_query_options options;
} ort_anticipated;

typedef struct ort_workload {
    ort_anticipated *queries;
    size_t count;
    const char *device; /* may be NULL */
    FILE *report;       /* of the predicted costs; may be NULL */
    bool as_json, only_explains;
} ort_workload;

typedef struct ort_build_options {
    ort_build_mode mode;
    ort_words files;
    const ort_words *friends; /* each a chain of files with the same events as `files` */
    size_t friend_count;
    ort_words columns;      /* comma-separated globs */
    ort_words labels;       /* NAME=VALUE */
    ort_words pack_columns; /* the globs of each group */
    ort_workload workload;
    const char *tree, *sort_by;
    const char *defined; /* a new variable of an append that a program has computed from the others; may be NULL */
    const char *cluster; /* the STATE of one whose nodes read the files; may be NULL */
    const struct ort_band_host *band_host; /* for a grid on that cluster: see cluster/bands.h */
    ort_grid_choices grid;
    ort_abstract_requests abstracts;
    bool skip_bad;
    bool repeat;        /* take a file even if it is named twice, or the dataset has it */
    ort_dataset *known; /* if this build is the draft of an append: the dataset whose files it must not repeat */
    uint64_t leaf_rows, pack_bytes, memory;
    int threads;
    /* Both are called on the caller's thread. */
    void (*on_progress)(void *context, const ort_build_progress *progress);
    void (*on_message)(void *context, const char *message);
    void *context;
    /* For files that are queried in place: see dataset/deferred.h. */
    bool deferring;     /* store names and types, and not values */
    ort_words deferred; /* or store these columns' values, and keep the others */
    ort_python *reader; /* with either: the first leaves its reader waiting here, and the second takes any from here */
} ort_build_options;

enum { ORTHANT_LEAST_BUILD_MEMORY = 256 << 20, ORTHANT_USUAL_BUILD_MEMORY = 1 << 30 };

ORTHANT_MUST_USE ort_status ort_build(const char *location, const ort_build_options *options,
                                      ort_build_progress *summary, ort_error *err);

/* What the commit of a build does about named abstracts. It borrows from the options. */
ort_abstract_updates ort_build_abstract_updates(const ort_build_options *options);

/* Refuses options that are for the other kind of data, or that do not go together. */
ORTHANT_MUST_USE ort_status ort_build_check_options(const ort_build_options *options, bool is_grid, ort_error *err);
/* Puts the options that later writers keep to in a provenance's "packing". */
ORTHANT_MUST_USE ort_status ort_build_choose_packing(const ort_build_options *options, json_t *provenance,
                                                     ort_error *err);
/* For a table writer that keeps to that. It borrows from the provenance. */
ort_table_options ort_build_table_options(const ort_build_options *options, const json_t *provenance);

/* Fails unless `mode` lets the dataset, which is open to write, take data of this kind. */
ORTHANT_MUST_USE ort_status ort_build_check_target(const ort_dataset *dataset, ort_build_mode mode, bool is_grid,
                                                   ort_error *err);
