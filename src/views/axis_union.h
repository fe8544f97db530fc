/* axis_union.h: one dimension that covers those of the same name in several grids. */
#pragma once

#include "formats/out/assembly.h"
#include "options/query.h"

/* Adds the dimension to `frame`, with its coordinate. Values are one within 1/1000 of a cell, and longitudes modulo
 * 360. The first grid that has the dimension gives its direction, units and attributes; it is returned if the others
 * add nothing to it, and otherwise NULL. `names` are for messages. */
ort_grid *ort_unite_axis(ort_assembly *frame, const char *dimension, ort_grid *const *grids,
                         const ort_named_dataset *names, size_t count);
