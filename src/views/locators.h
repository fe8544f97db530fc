/* locators.h: what tells where the cells of grouped results lie: auxiliary coordinates, bounds and the projection. */
#pragma once

#include "views/key_axes.h"

/* Copies them from the dataset that was queried, for the keys that are its dimensions, and names them in the
 * attributes of the results. The variables of result `i` are those from `firsts[i]` up to `firsts[i + 1]`. */
void ort_add_locators(ort_assembly *assembly, ort_dataset *dataset, const ort_placement *placements,
                      const size_t *firsts, size_t count);
