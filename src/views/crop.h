/* crop.h: crops a grid to the bounding box of the cells in which a condition holds. */
#pragma once

#include "views/computed.h"

/* Returns a cropped view of a dataset's `grid`, with the same variable numbers. In a variable with all the condition's
 * dimensions, cells where it fails are missing, unless `uses` marks the variable as a coordinate or the like. Only
 * variables that are `chosen` or marked in `uses` are recalled from tape in advance. */
ort_grid *ort_grid_cropped(ort_scope *scope, ort_grid *grid, ort_computed *condition, const bool *chosen,
                           const uint8_t *uses);
