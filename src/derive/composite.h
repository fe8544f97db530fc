/* composite.h: computes a new grid by a script from several grids, over the union of their coordinates. */
#pragma once

#include "options/operation.h"

typedef struct ort_composite_options {
    const char *name, *script;
    ort_operation_options operation; /* the input grids are its `query.others` */
} ort_composite_options;

ORTHANT_MUST_USE ort_status ort_composite(const char *out, const ort_composite_options *options, ort_error *err);
