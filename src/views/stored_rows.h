/* stored_rows.h: a dataset of events as rows, or as a grid. */
#pragma once

#include "views/computed.h"

typedef struct ort_event_choice {
    ort_dataset *dataset;
    const ort_column **columns;
    size_t column_count;
    ort_computed *condition; /* NULL: every event */
    ort_computed *added;     /* one more column, or NULL */
    const char *added_name;
    uint64_t first_row, end_row; /* at the edges of leaves; both 0: all the rows */
} ort_event_choice;

/* Every event and column, but for `except`, which may be NULL. The hidden column of files is kept only `with_files`. */
ort_event_choice ort_choose_all_events(ort_scope *scope, ort_dataset *dataset, bool with_files, const char *except);
ort_rows *ort_rows_of_events(ort_scope *scope, const ort_event_choice *choice);

/* The columns that hold no lists, along the dimension `row`. */
ort_grid *ort_grid_of_events(ort_scope *scope, ort_dataset *dataset, const char *attributes);
