/* stored_rows.h: presents a stored dataset of events as rows, or as a one-dimensional grid. */
#pragma once

#include "views/computed.h"

typedef struct ort_event_choice {
    ort_dataset *dataset;
    const ort_column **columns;
    size_t column_count;
    ort_computed *condition; /* selects the events; NULL for all */
    ort_computed *added;     /* a computed column to add, or NULL */
    const char *added_name;
    uint64_t first_row, end_row; /* a range on leaf boundaries; both 0 for all the rows */
} ort_event_choice;

/* Chooses all events, and all columns but `except` (may be NULL). The hidden file column is kept if `with_files`. */
ort_event_choice ort_choose_all_events(ort_scope *scope, ort_dataset *dataset, bool with_files, const char *except);
ort_rows *ort_rows_of_events(ort_scope *scope, const ort_event_choice *choice);

/* Presents the columns that hold no lists as the variables of a grid, along the dimension `row`. */
ort_grid *ort_grid_of_events(ort_scope *scope, ort_dataset *dataset, const char *attributes);
