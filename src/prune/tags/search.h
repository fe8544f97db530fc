/* search.h: the rows of one segment for which a formula may hold. It follows up only the parts that are expected to
 * save more than they cost, taking columns to be independent and their rows to be shuffled. */
#pragma once

#include "prune/tags/tests.h"

/* The reading that an index could save in one segment. */
typedef struct ort_stakes {
    uint64_t first_row, leaf_rows;
    double leaves;    /* that would be read without the index */
    double leaf_cost; /* that skipping one saves */
} ort_stakes;

/* Estimates the fraction of the leaves that hold any of a fraction `share` of the rows. */
double ort_leaves_touched(const ort_stakes *stakes, double share);

/* Sets `share` and `cost` throughout the formula. Call it before the functions below. */
void ort_formula_estimate(ort_tag_search *search, const ort_stakes *stakes, ort_formula *formula);
/* Raises `chances`, for each column, to the fraction of the leaves in which a scan would read it. */
void ort_formula_weigh(const ort_stakes *stakes, const ort_formula *formula, double share, double *chances);
void ort_formula_hint(ort_tag_search *search, const ort_formula *formula);
/* Adds the leaves that may have such a row to a buffer of ort_leaf_run. */
void ort_formula_find(ort_tag_search *search, const ort_stakes *stakes, const ort_formula *formula, ort_buffer *runs);
