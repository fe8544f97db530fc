/* step_dates.h: the moments by which a grid's steps are dated. The results belong to the scope. */
#pragma once

#include "base/scope.h"
#include "formats/grid.h"

/* A whole variable, decoded by `clock` unless it is a time with a clock of its own. */
double *ort_read_moments(ort_scope *scope, ort_grid *grid, size_t variable, const ort_clock *clock);
/* The middles of the steps of a 1-D time that is stamped at their ends; NULL for any other variable. */
double *ort_step_middles(ort_scope *scope, ort_grid *grid, size_t variable);
