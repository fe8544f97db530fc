/* frontier.h: the cells of a grid's last step that belong to regions, each with its region. Only those regions can
 * grow, so with this an append scores only its own steps, however long a region has lasted. `d` is the growing
 * dimension. docs/reference/format.md describes the bytes. All belongs to the scope. */
#pragma once

#include "abstracts/regions/scores.h"

typedef struct ort_region_frontier ort_region_frontier;

/* How far apart two steps along `d` are, in C order. */
uint64_t ort_cells_after(const ort_layout *layout, int d);

/* Of the grid when it had `steps` steps. Takes the regions that reached the last of them out of `list`, and adds
 * the frontier's cells to `scores`, which must get no others of those steps. NULL if the bytes are damaged. */
ort_region_frontier *ort_frontier_resume(ort_scope *scope, ort_cursor bytes, int d, uint64_t steps,
                                         ort_region_list *list, ort_scores *scores);

/* As ort_scores_connect, and joins the regions with those of `earlier`, which may be NULL. Adds the new frontier to
 * `out`. */
void ort_frontier_connect(ort_scope *scope, const ort_region_frontier *earlier, int d, ort_scores *scores,
                          ort_region_list *list, ort_buffer *out);
