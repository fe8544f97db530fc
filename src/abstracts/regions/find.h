/* find.h: searches a grid's stored regions. It reads only their table and the coordinates, and none of the cells. */
#pragma once

#include "options/abstracts.h"
#include "options/query.h"
#include "result/result.h"

/* Fills the empty `results` with one result of the kind regions. The caller sets the scan's seconds and bytes. */
ORTHANT_MUST_USE ort_status ort_find_regions(ort_dataset *grid, const ort_find_options *options,
                                             const ort_query_options *query, ort_results *results, ort_error *err);
