/* roles.h: finds the times and the longitudes of a file, and the dimension along which it grows. */
#pragma once

#include "formats/in/cf/decoding.h"

/* `variables` are the grid's own. `arrays` has the file's array for each, and `decodings` how its cells are read. A
 * time whose numbers need correcting (see stamps.h) becomes a float64, and the attributes of its array are changed to
 * suit. */
ORTHANT_MUST_USE ort_status ort_cf_find_roles(const ort_array_file *file, const ort_file_array *const *arrays,
                                              ort_decoding *decodings, ort_grid *grid, ort_grid_variable *variables,
                                              ort_error *err);
