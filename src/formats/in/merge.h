/* merge.h: presents many grids as one. They join along time, and their variables merge on the axes that they share. */
#pragma once

#include "formats/grid.h"
#include "formats/in/reading.h"
#include "options/build.h"

/* What the files do to a dataset, and so what the merged grid holds. */
typedef enum ort_merge_outcome {
    ORTHANT_MERGE_WHOLE,     /* there was none, or they change its cells: everything */
    ORTHANT_MERGE_STEPS,     /* the steps after its last */
    ORTHANT_MERGE_VARIABLES, /* the variables that it lacks */
} ort_merge_outcome;

typedef struct ort_merge ort_merge;

ORTHANT_MUST_USE ort_status ort_merge_start(ort_reading *reading, ort_overlap overlap, ort_merge **out, ort_error *err);
/* Takes over the grid, whatever happens, and has no more need of its attributes on return. The first grid's axes hold,
 * and the attributes that no other contradicts. A dataset that is to be appended to comes first. `name` is borrowed. */
ORTHANT_MUST_USE ort_status ort_merge_add(ort_merge *merge, const char *name, ort_grid *grid, bool is_dataset,
                                          ort_error *err);
/* The grid belongs to the merge: close either one. */
ORTHANT_MUST_USE ort_status ort_merge_finish(ort_merge *merge, ort_grid **out, ort_merge_outcome *outcome,
                                             ort_error *err);
/* After ort_merge_finish: whether the dataset has all that a file holds. Files count from 0, in the order of their
 * adding. */
bool ort_merge_is_repeat(const ort_merge *merge, size_t file);
void ort_merge_close(ort_merge *merge); /* NULL is allowed */
