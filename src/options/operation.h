/* operation.h: the options of subset, composite, define and the saving of results. */
#pragma once

#include "options/query.h"

/* All zeros gives the defaults. */
typedef struct ort_operation_options {
    ort_query_options query; /* for scripts. Its threads write too, and on_warning hears what is left out */
    bool replace;            /* what is there already */
    ort_dataset *queried;    /* for the saving of results: their dataset, if it is still open */
} ort_operation_options;

typedef struct ort_subset_options {
    const char *where;          /* a value script; NULL: everything */
    const char *const *columns; /* comma-separated globs; none: all */
    size_t column_count;
    ort_operation_options operation;
    uint64_t first_row, end_row; /* for a task of a cluster, as in ort_event_choice */
    uint64_t level;              /* of the dataset's pyramid; 0 is the dataset itself */
} ort_subset_options;
