/* frontier.h: records which region each cell of a grid's last step belongs to. Only those regions can grow, so an
 * append need score only its new steps. `d` is the growing dimension. docs/reference/format.md describes the bytes. The
 * scope owns everything returned. */
#pragma once

#include "abstracts/regions/scores.h"

typedef struct ort_region_frontier ort_region_frontier;

/* Returns the stride of dimension `d`: how many cells apart two consecutive steps along it are, in C order. */
uint64_t ort_cells_after(const ort_layout *layout, int d);

/* Parses the frontier stored when the grid had `steps` steps, or returns NULL if it is damaged. It moves the regions
 * that reached it out of `list`, and adds its cells to `scores`, which must get no other cells of those steps. */
ort_region_frontier *ort_frontier_resume(ort_scope *scope, ort_cursor bytes, int d, uint64_t steps,
                                         ort_region_list *list, ort_scores *scores);

/* Connects the scored cells into regions in `list`, joining them to those of the frontier `earlier` (may be NULL).
 * Appends the new frontier's bytes to `out`. */
void ort_frontier_connect(ort_scope *scope, const ort_region_frontier *earlier, int d, ort_scores *scores,
                          ort_region_list *list, ort_buffer *out);
