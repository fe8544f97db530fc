/* subset.h: some of a dataset, or all of it, as another dataset or a file. */
#pragma once

#include "derive/operation.h"
#include "formats/out/rows.h"

typedef struct ort_subset_options {
    const char *where;          /* a value script; NULL: everything */
    const char *const *columns; /* comma-separated globs; none: all */
    size_t column_count;
    ort_operation_options operation;
    uint64_t first_row, end_row; /* for a task of a cluster, as in ort_event_choice */
    uint64_t level;              /* of the dataset's pyramid; 0 is the dataset itself */
} ort_subset_options;

ORTHANT_MUST_USE ort_status ort_parse_level(const char *text, uint64_t *out, ort_error *err);

ORTHANT_MUST_USE ort_status ort_subset(ort_dataset *dataset, const char *out, const ort_subset_options *options,
                                       ort_error *err);

/* The events that a subset would hold. The dataset and the options are borrowed until the scope ends. */
ort_rows *ort_subset_rows(ort_scope *scope, ort_dataset *dataset, const ort_subset_options *options);
