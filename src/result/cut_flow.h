/* cut_flow.h: recognises and prints a cut-flow: a series of count results, each under more conditions than the one
 * before. The counts must be ungrouped and have one call each. Other results may come between them. */
#pragma once

#include "result/result.h"

/* Returns the index of the result that is the cut-flow's next step after `index`, or 0 if there is none. */
size_t ort_next_cut(const ort_results *results, size_t index);

/* Writes the cut-flow that starts at result `first` as one table. */
void ort_write_cut_flow(const ort_results *results, size_t first, FILE *file);
