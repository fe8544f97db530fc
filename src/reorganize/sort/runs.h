/* runs.h: sorted runs of events in a temporary file, and their merging. All belongs to the scope. */
#pragma once

#include "reorganize/sort/blocks.h"

typedef struct ort_sorted_runs ort_sorted_runs;

/* The last of the fields holds the keys. */
ort_sorted_runs *ort_sorted_runs_make(ort_scope *scope, const ort_field *fields, size_t field_count);
/* Adds all of `rows` as one run, a block for each batch. */
void ort_sorted_runs_add(ort_sorted_runs *runs, ort_rows *rows);
size_t ort_sorted_runs_count(const ort_sorted_runs *runs);
/* Gives the file's space back. */
void ort_sorted_runs_drop(ort_sorted_runs *runs);

/* Starts on as many runs from `first` as `memory` allows, and at least two if there are. Gives the one after them. */
size_t ort_sorted_runs_merge(ort_sorted_runs *runs, size_t first, size_t memory);
/* Adds up to `most` of their next events to `rows`. Equal keys come in the order of the runs. False at the end. */
bool ort_sorted_runs_next(ort_sorted_runs *runs, size_t most, ort_rows *rows);
