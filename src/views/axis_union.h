/* axis_union.h: makes one dimension whose coordinate is the union of those of the same name in several grids. */
#pragma once

#include "formats/out/assembly.h"
#include "options/query.h"

/* Adds the dimension and its coordinate to `frame`. Values within 1/1000 of a cell are equal, and longitudes wrap at
 * 360. The first grid with the dimension sets its direction, units and attributes. Returns that grid if the others add
 * no steps to it, and otherwise NULL. `names` are for error messages. */
ort_grid *ort_unite_axis(ort_assembly *frame, const char *dimension, ort_grid *const *grids,
                         const ort_named_dataset *names, size_t count);
