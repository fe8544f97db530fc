/* lossy_marks.h: reads and merges the attributes `max_abs_error` and `lossy`, which mark values computed from lossy
 * ones. When values are joined, the result's marks must hold for all of them. Marks that do not parse are ignored. */
#pragma once

#include <jansson.h>

#include "dataset/column.h"

/* Whether the column's attributes mention `max_abs_error` or `lossy`. It searches the text without parsing it. */
bool ort_is_marked_lossy(const ort_column *column);

/* Returns the attribute `max_abs_error`, or 0 if it is missing or is not a positive number. */
double ort_marked_error(const json_t *attributes);
/* Parses the attribute `lossy` into a new object of error bounds by variable. Returns NULL when out of memory. */
json_t *ort_marked_bounds(const json_t *attributes);

/* Increases `bounds[name]` to at least `bound`. Returns false when out of memory. */
ORTHANT_MUST_USE bool ort_raise_bound(json_t *bounds, const char *name, double bound);

/* Widens the lossy marks in the attributes `held` to cover those in `coming`. Returns false when out of memory. */
ORTHANT_MUST_USE bool ort_join_lossy_marks(json_t *held, const json_t *coming);
/* Widens a column's lossy marks to cover those in the JSON text `coming`. Its new attributes go in `arena`. */
ORTHANT_MUST_USE ort_status ort_column_join_lossy_marks(ort_column *column, const char *coming, ort_arena *arena,
                                                        ort_error *err);
