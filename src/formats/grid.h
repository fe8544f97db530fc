/* grid.h: a grid that can be read a box at a time, wherever it lies: in files, in a dataset, or behind an operation.
 * Every reader of grids gives one of these, and every writer takes one.
 *
 * Attributes are the text of a JSON object. A string, a float64 and an int64 are JSON's own; any other is
 * {"dtype": "float32", "values": [...]}, with "nan", "inf" and "-inf" as strings. They are kept as the file had
 * them, _FillValue and scale_factor included, though the values are decoded. */
#pragma once

#include "dataset/dataset.h"

typedef struct ort_grid_variable {
    const char *name, *attributes;
    ort_dtype dtype; /* as read: what was packed is float64 */
    ort_variable_facts facts;
} ort_grid_variable;

typedef struct ort_grid ort_grid;
struct ort_grid {
    const char *attributes;
    const ort_dimension *dimensions;
    const ort_grid_variable *variables;
    size_t dimension_count, variable_count;
    int growing; /* the dimension that an append extends, or -1 */

    /* Writes the box's cells in C order; a variable of no dimensions has one. A missing float is NaN. For other types
     * `states` gets ORTHANT_PRESENT or ORTHANT_NULL for each cell, and a missing value is 0; for floats it may be NULL.
     * Strings belong to the grid, and are of one pool. One thread at a time calls this, and it may use others.
     * It is fastest for boxes of some megabytes, taken in order along the first or the growing dimension. */
    ort_status (*read)(ort_grid *grid, size_t variable, const ort_box *box, void *out, uint8_t *states, ort_error *err);
    /* May be NULL. The packing, number * scale + offset, of the box's first cell; false if it had none. A hint for
     * codecs. */
    bool (*packing)(ort_grid *grid, size_t variable, const ort_box *box, double *scale, double *offset);
    void (*close)(ort_grid *grid);
    /* May be NULL. The number of each variable, plus one, by the ort_hash_bytes of its name. */
    const ort_hashset *by_name;
};
