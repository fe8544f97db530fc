/* uncertain.h: what a leaf of lossy cells gives an approximate query, once it is read: bounds on what its originals
 * would have given. For one thread.
 *
 * Where only the values are in doubt, and by little, they are tallied as they are, and the tally's drift says by how
 * much. Otherwise each cell is run on intervals, and those that stay in doubt become shares that no reading removes. */
#pragma once

#include "exec/vector/evaluator.h"
#include "result/bounds.h"

typedef struct ort_uncertain_cells ort_uncertain_cells;

/* NULL if the program reads nothing lossy. These two raise on the evaluator's trap. */
ort_uncertain_cells *ort_uncertain_cells_open(ort_evaluator *e);
/* Fills the tally from the evaluator's leaf; or gives false, if the stored values will do. */
bool ort_uncertain_cells_fill(ort_uncertain_cells *uncertain_cells, const ort_sink *sink, ort_tally *tally);
void ort_uncertain_cells_close(ort_uncertain_cells *uncertain_cells); /* NULL is allowed */
