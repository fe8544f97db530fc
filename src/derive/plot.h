/* plot.h: the results of a query as a picture. */
#pragma once

#include "options/operation.h"

/* With NULL results it only checks that `file` can be written. */
ORTHANT_MUST_USE ort_status ort_plot(const ort_results *results, const char *file, const ort_operation_options *options,
                                     ort_error *err);
