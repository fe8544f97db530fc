/* destination.h: opens the dataset or file that an operation writes. */
#pragma once

#include "abstracts/updates.h"
#include "write/output.h"

/* As ort_output_open. A dataset that is replaced keeps its abstracts up to date, and loses its definitions. */
static inline ort_output *ort_open_destination(ort_scope *scope, const char *location, bool replace) {
    ort_output *output = ort_output_open(scope, location, replace);
    if (output->dataset) ort_scope_define(scope, output->dataset, NULL);
    return output;
}
