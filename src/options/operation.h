/* operation.h: the options of subset, composite, define and the saving of results. */
#pragma once

#include "options/query.h"

/* All zeros gives the defaults. */
typedef struct ort_operation_options {
    ort_query_options query; /* for scripts. Writers also use its `threads` and `on_warning` */
    bool replace;            /* overwrite an output that exists */
    ort_dataset *queried;    /* when saving results: the dataset that they came from, if it is still open */
} ort_operation_options;

typedef struct ort_subset_options {
    const char *where;          /* a value script; NULL: everything */
    const char *const *columns; /* comma-separated globs; none: all */
    size_t column_count;
    ort_operation_options operation;
    uint64_t first_row, end_row; /* the rows of a cluster's task; both 0 for all */
    uint64_t level;              /* of the dataset's pyramid; 0 is the dataset itself */
} ort_subset_options;
