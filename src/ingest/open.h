/* open.h: opens a dataset, or files as if they were one. Files get a dataset in the cache, which starts with the names
 * and types of their columns and takes the values of each when they are first needed. */
#pragma once

#include "ingest/build.h"

/* All zeros gives the defaults. */
typedef struct ort_open_options {
    const char *tree;
    int threads;
    /* As for a build, whenever files are read. Either may be NULL; else `context` must outlive the dataset. */
    void (*on_progress)(void *context, const ort_build_progress *progress);
    void (*on_message)(void *context, const char *message);
    void *context;
} ort_open_options;

/* Whether a location names a file, a Zarr store or a glob, and not a dataset. */
bool ort_names_files(const char *location);

/* `locations` are one dataset's, or else files and globs. `options` may be NULL. */
ORTHANT_MUST_USE ort_status ort_open_any(const char *const *locations, size_t count, const ort_open_options *options,
                                         ort_dataset **out, ort_error *err);
