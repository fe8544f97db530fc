/* lossy_marks.h: the attributes `max_abs_error` and `lossy`, which say that values come from lossy ones. Where values
 * are joined, the marks of the result must hold for all of them. */
#pragma once

#include <jansson.h>

#include "dataset/column.h"

/* Whether its attributes may have such a mark. */
bool ort_is_marked_lossy(const ort_column *column);

/* 0 without the mark. A mark that does not parse is somebody else's, here and below. */
double ort_marked_error(const json_t *attributes);
/* A new object with the bounds in `lossy`, by variable. NULL without memory. */
json_t *ort_marked_bounds(const json_t *attributes);

/* Raises the bound of this name to at least `bound`. False without memory, as for the next one. */
ORTHANT_MUST_USE bool ort_raise_bound(json_t *bounds, const char *name, double bound);

/* Makes the marks of `held` cover those of `coming`. */
ORTHANT_MUST_USE bool ort_join_lossy_marks(json_t *held, const json_t *coming);
/* The same for a column, whose new attributes are put in `arena`. */
ORTHANT_MUST_USE ort_status ort_column_join_lossy_marks(ort_column *column, const char *coming, ort_arena *arena,
                                                        ort_error *err);
