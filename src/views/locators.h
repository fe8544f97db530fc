/* locators.h: adds to a grid of results the variables that locate its cells: auxiliary coordinates, bounds and CRS. */
#pragma once

#include "views/key_axes.h"

/* Copies those variables from the queried dataset, for keys that are its dimensions, and names them in the results'
 * attributes. Result `i` has the variables from `firsts[i]` up to `firsts[i + 1]`. */
void ort_add_locators(ort_assembly *assembly, ort_dataset *dataset, const ort_placement *placements,
                      const size_t *firsts, size_t count);
