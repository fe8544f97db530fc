/* results.h: the results of a query as a grid, or as tables. They are borrowed until the scope ends. */
#pragma once

#include "formats/out/rows.h"
#include "result/result.h"

/* Keys are dimensions, shared by name among the results. Bins, quantiles and listed rows add one each. The
 * dataset that was queried, which may be NULL, gives the variables that locate the cells. */
ort_grid *ort_grid_of_results(ort_scope *scope, const ort_results *all, ort_dataset *queried);

/* A row for each group, or for each of its bins, quantiles or listed rows. Several results are stacked, under a first
 * column `result`. */
ort_rows *ort_rows_of_results(ort_scope *scope, const ort_result *results, size_t count);
/* The keys, the values and the variances of each bin, with `edges` set. */
ort_rows *ort_rows_of_histogram(ort_scope *scope, const ort_result *result);

/* What the query knew of a key or a listed column: never NULL. */
const ort_named_type *ort_result_source(const ort_result *result, const ort_array *array);
/* Those of its source's attributes that hold for a key or a field. */
json_t *ort_result_attributes(ort_scope *scope, const ort_result *result, const ort_array *array);
/* For an integer that shares a column or a dimension with another result's floats. */
void ort_check_unrounded(ort_scope *scope, const char *name, int64_t value);
/* The low or the high edge of each bin, underflow and overflow included. */
const double *ort_bin_edges(ort_scope *scope, const ort_axis *axis, bool high);
