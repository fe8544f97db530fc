/* operation.h: what subset, composite, define and the saving of results have in common. */
#pragma once

#include "compile/options.h"

/* All zeros gives the defaults. */
typedef struct ort_operation_options {
    ort_query_options query; /* for scripts. Its threads write too, and on_warning hears what is left out */
    bool replace;            /* what is there already */
    ort_dataset *queried;    /* for the saving of results: their dataset, if it is still open */
} ort_operation_options;

/* Fails if `out`, a dataset or a file by its extension, cannot be written. Each operation checks this itself; a caller
 * can find out before it has worked for the contents. */
ORTHANT_MUST_USE ort_status ort_output_check(const char *out, const ort_operation_options *options, ort_error *err);
