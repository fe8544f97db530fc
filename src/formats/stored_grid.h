/* stored_grid.h: reads a stored dataset through the ort_grid interface. */
#pragma once

#include "formats/grid.h"

/* The dataset is borrowed until the grid is closed. Variables come in the order of their files. */
ORTHANT_MUST_USE ort_status ort_grid_of_dataset(ort_dataset *dataset, int threads, ort_grid **out, ort_error *err);
/* Asks for the packs that hold a box of one variable to be brought back from tape. */
ORTHANT_MUST_USE ort_status ort_stored_grid_request_recall(ort_grid *grid, size_t variable, const ort_box *box,
                                                           ort_error *err);

/* As ort_grid_of_dataset, of these variables alone. NULL is all of them. */
ORTHANT_MUST_USE ort_status ort_grid_of_variables(ort_dataset *dataset, const ort_column *const *variables,
                                                  size_t count, int threads, ort_grid **out, ort_error *err);
