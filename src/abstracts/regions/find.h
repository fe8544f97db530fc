/* find.h: searches the regions that a classifier has kept. It reads their table and the coordinates, and no cell. */
#pragma once

#include "options/query.h"
#include "result/result.h"

/* All zeros finds every region of the only classifier. */
typedef struct ort_find_options {
    const char *name;
    const char **places; /* "DIMENSION=LOW..HIGH" or "DIMENSION=VALUE"; the caller gives room for all */
    size_t place_count;
    uint64_t min_cells, max_cells;
    double min_certainty;
} ort_find_options;

bool ort_is_find_option(const char *option);
/* For the command and the API alike. `text` is borrowed. */
ORTHANT_MUST_USE ort_status ort_find_choose(ort_find_options *options, const char *option, const char *text,
                                            ort_error *err);

/* Fills empty `results` with one of the kind regions, but for the scan's seconds and bytes. */
ORTHANT_MUST_USE ort_status ort_find_regions(ort_dataset *grid, const ort_find_options *options,
                                             const ort_query_options *query, ort_results *results, ort_error *err);
