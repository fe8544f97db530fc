/* crop.h: a grid cut down to the box around the cells in which a condition holds. */
#pragma once

#include "views/computed.h"

/* Variables keep their numbers. In those that have all of the condition's dimensions, the box's other cells are
 * missing, unless `uses` says that they describe others (see ort_cf_mark_uses). `grid` is a dataset's, and the
 * variables that will be read are those that are `chosen` or used. */
ort_grid *ort_grid_cropped(ort_scope *scope, ort_grid *grid, ort_computed *condition, const bool *chosen,
                           const uint8_t *uses);
