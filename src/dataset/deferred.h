/* deferred.h: columns that are still in their source files. A dataset that stands for files, in the cache, has the name
 * and type of every column from the start. Whoever is about to read some asks for them here first. */
#pragma once

#include "dataset/dataset.h"

/* The digest of such a column's streams, which have no chunks. It is part of the format. A list is
 * unaligned unless the files' schemas give it the lengths of all the others that share its prefix. */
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
    const char *const *paths; /* of the files, absolute */
    size_t path_count;
    const char *fingerprint; /* of the files as they were when they were opened */
};

/* Replaces each deferred one of `columns`, which may repeat, with a stored one. The dataset may move to a later
 * version, with the same rows; columns that it gave out before stay valid. */
ORTHANT_MUST_USE ort_status ort_dataset_complete(ort_dataset *dataset, const ort_column **columns, size_t count,
                                                 ort_error *err);

/* Moves to the newest version. */
ORTHANT_MUST_USE ort_status ort_dataset_reload(ort_dataset *dataset, ort_error *err);

/* Fails for a dataset that stands for files, was opened as DATASET@N, or is in a read-only store. */
ORTHANT_MUST_USE ort_status ort_dataset_check_changeable(const ort_dataset *dataset, ort_error *err);
