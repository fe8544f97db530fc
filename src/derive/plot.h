/* plot.h: draws the results of a query as a picture file. */
#pragma once

#include "options/operation.h"

/* Draws `results` into `file`. If `results` is NULL, it only checks that `file` can be written. */
ORTHANT_MUST_USE ort_status ort_plot(const ort_results *results, const char *file, const ort_operation_options *options,
                                     ort_error *err);
