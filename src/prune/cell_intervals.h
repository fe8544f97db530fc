/* cell_intervals.h: closer bounds for the narrow intervals of one lossy cell. Over the range of a whole leaf these
 * operations seldom rule anything out, so intervals.c does not bound them. */
#pragma once

#include "plan/graph.h"
#include "prune/intervals.h"

/* False if it knows no more than ort_interval_apply. `out` may be one of the operands. */
bool ort_cell_interval(const ort_node *node, const ort_interval *operands, ort_interval *out);
