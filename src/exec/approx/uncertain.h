/* uncertain.h: for an approximate query, bounds what a leaf of lossy cells would have given before it was rounded.
 *
 * If the stored error changes only a result's values, and by little, they are tallied as usual, and the tally's
 * `max_error` says how far off they may be. Otherwise each cell is run on intervals. The cells whose outcome is still
 * uncertain widen the result's bounds, however much more is read. For one thread. */
#pragma once

#include "exec/backend.h"
#include "result/bounds.h"

typedef struct ort_uncertain_cells ort_uncertain_cells;

/* NULL if the program reads nothing lossy. Raises on the feed's trap. */
ort_uncertain_cells *ort_uncertain_cells_open(ort_feed *feed);
/* Fills the job's sinks that lossy error may change, and removes them. The rest run normally. Raises likewise. */
void ort_uncertain_cells_fill(ort_uncertain_cells *self, ort_leaf_job *job);
void ort_uncertain_cells_close(ort_uncertain_cells *self); /* NULL is allowed */
