/* save.h: saves the results of a query as a dataset or a file. */
#pragma once

#include "options/operation.h"

ORTHANT_MUST_USE ort_status ort_results_save(const ort_results *results, const char *out,
                                             const ort_operation_options *options, ort_error *err);
