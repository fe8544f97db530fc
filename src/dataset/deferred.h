/* deferred.h: columns that are still only in their source files. When files are opened in place, a cached dataset has
 * the name and type of every column, and a reader calls ort_dataset_complete to store the values that it needs. */
#pragma once

#include "dataset/dataset.h"

/* Stream digests that mark a deferred column, as part of the format. A deferred list is "unaligned" unless the files'
 * schemas guarantee that it has the same lengths as all other lists with its prefix. */
enum { ORTHANT_DEFERRED_DIGEST = 1, ORTHANT_UNALIGNED_DIGEST = 2 };

static inline bool ort_is_unaligned(const ort_column *column) {
    return column->streams->digest == ORTHANT_UNALIGNED_DIGEST;
}

static inline bool ort_is_deferred(const ort_column *column) {
    return column->streams->digest == ORTHANT_DEFERRED_DIGEST || ort_is_unaligned(column);
}

typedef struct ort_column_source ort_column_source;
struct ort_column_source {
    /* Commits a version of the dataset that holds these columns. */
    ort_status (*store)(ort_column_source *source, const char **names, size_t count, ort_error *err);
    void (*close)(ort_column_source *source);
    const char *const *paths; /* the source files' absolute paths */
    size_t path_count;
    const char *fingerprint; /* identifies the state of the files when they were opened */
};

/* Stores any deferred `columns` (repeats are allowed), and replaces them in the array. The dataset may move to a later
 * version with the same rows; column pointers obtained earlier stay valid. */
ORTHANT_MUST_USE ort_status ort_dataset_complete(ort_dataset *dataset, const ort_column **columns, size_t count,
                                                 ort_error *err);

/* Makes the handle show the dataset's newest version. */
ORTHANT_MUST_USE ort_status ort_dataset_reload(ort_dataset *dataset, ort_error *err);

/* Fails if the dataset cannot be changed: it is files opened in place, a fixed version, an abstract, or read-only. */
ORTHANT_MUST_USE ort_status ort_dataset_check_changeable(const ort_dataset *dataset, ort_error *err);
