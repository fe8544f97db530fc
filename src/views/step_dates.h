/* step_dates.h: reads the times of a grid's steps as seconds since 1970. The scope owns the arrays returned. */
#pragma once

#include "base/scope.h"
#include "formats/grid.h"

/* Reads a whole variable as seconds since 1970. It uses `clock` for the units, unless the variable has its own. */
double *ort_read_moments(ort_scope *scope, ort_grid *grid, size_t variable, const ort_clock *clock);
/* If a 1-D time variable is stamped at the ends of its steps, returns the steps' middles. Otherwise returns NULL. */
double *ort_step_middles(ort_scope *scope, ort_grid *grid, size_t variable);
