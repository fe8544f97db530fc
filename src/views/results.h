/* results.h: presents the results of a query as a grid or as tables. The results are borrowed until the scope ends. */
#pragma once

#include "formats/out/rows.h"
#include "result/result.h"

/* Makes a grid in which each key is a dimension, shared by name among results; bins, quantiles and listed rows add one
 * each. If `queried` is not NULL, that dataset supplies auxiliary coordinates, bounds and the projection. */
ort_grid *ort_grid_of_results(ort_scope *scope, const ort_results *all, ort_dataset *queried);

/* Makes a table with a row for each group, or for each of its bins, quantiles or listed rows. Several results are
 * stacked, with a first column `result` that tells them apart. */
ort_rows *ort_rows_of_results(ort_scope *scope, const ort_result *results, size_t count);
/* Makes a table of a histogram, with the keys, value and variance of each bin, and sets the table's `edges`. */
ort_rows *ort_rows_of_histogram(ort_scope *scope, const ort_result *result);

/* Returns the compiler's description of a key or a listed column. For any other array it is empty, never NULL. */
const ort_named_type *ort_result_source(const ort_result *result, const ort_array *array);
/* Returns the attributes of a key's or field's source column, less those that do not hold for the result. */
json_t *ort_result_attributes(ort_scope *scope, const ort_result *result, const ort_array *array);
/* Raises unless `value` is exact as a double. Call it for an int that shares a column with another result's floats. */
void ort_check_unrounded(ort_scope *scope, const char *name, int64_t value);
/* Returns the low or the high edge of each bin, underflow and overflow included. */
const double *ort_bin_edges(ort_scope *scope, const ort_axis *axis, bool high);
