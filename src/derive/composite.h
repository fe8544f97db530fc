/* composite.h: a function of several grids, over the union of their domains. */
#pragma once

#include "options/operation.h"

typedef struct ort_composite_options {
    const char *name, *script;
    ort_operation_options operation; /* the grids are its query's others */
} ort_composite_options;

ORTHANT_MUST_USE ort_status ort_composite(const char *out, const ort_composite_options *options, ort_error *err);
