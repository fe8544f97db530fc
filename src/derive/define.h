/* define.h: adds a computed column or variable. */
#pragma once

#include "options/operation.h"

typedef struct ort_define_options {
    const char *name, *script;
    const char *out; /* gets the dataset and the new column. NULL: the dataset gets a new version, and nothing else is
                        rewritten */
    ort_operation_options operation; /* `replace` is of a column of that name too */
} ort_define_options;

/* Without `out`, `dataset` is from ort_dataset_open_to_change. It goes on showing the version that it had. */
ORTHANT_MUST_USE ort_status ort_define(ort_dataset *dataset, const ort_define_options *options, ort_error *err);
