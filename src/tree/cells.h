/* cells.h: copying between arrays that each hold a box of one grid, in C order. */
#pragma once

#include "base/types.h"
#include "tree/layout.h"

/* A destination array that holds the cells of `box`. `states` marks missing cells, and may be NULL. */
typedef struct ort_cells {
    unsigned dimensions;
    ort_box box;
    ort_dtype dtype;
    void *data;
    uint8_t *states;
} ort_cells;

/* Returns the intersection of two boxes, which may have no cells. Its `leaves` is not set. */
ort_box ort_box_intersect(unsigned dimensions, const ort_box *a, const ort_box *b);

/* Copies the cells of `part`, which must lie in both boxes, converting their type (never from float to int). If the
 * destination holds floats, missing values become NaN. */
void ort_cells_copy(const ort_cells *to, const ort_box *part, const ort_values *from, const ort_box *from_box);
void ort_cells_set_missing(const ort_cells *to, const ort_box *part);
