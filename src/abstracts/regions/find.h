/* find.h: searches a grid's stored regions. It reads only their table and the coordinates, and none of the cells. */
#pragma once

#include "options/query.h"
#include "result/result.h"

/* The filters of a search. A zeroed struct finds every region, if only one abstract holds regions. */
typedef struct ort_find_options {
    const char *name;
    const char **places; /* "DIMENSION=LOW..HIGH" or "DIMENSION=VALUE"; the caller allocates the array */
    size_t place_count;
    uint64_t min_cells, max_cells;
    double min_certainty;
} ort_find_options;

bool ort_is_find_option(const char *option);
/* Sets one search option by name, for the command or the API. `text` is borrowed. */
ORTHANT_MUST_USE ort_status ort_find_choose(ort_find_options *options, const char *option, const char *text,
                                            ort_error *err);

/* Fills the empty `results` with one result of the kind regions. The caller sets the scan's seconds and bytes. */
ORTHANT_MUST_USE ort_status ort_find_regions(ort_dataset *grid, const ort_find_options *options,
                                             const ort_query_options *query, ort_results *results, ort_error *err);
