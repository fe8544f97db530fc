/* define.h: adds a computed column or variable. */
#pragma once

#include "options/operation.h"

typedef struct ort_define_options {
    const char *name, *script;
    const char *out;                 /* where to write a copy with the new column; NULL to commit it to the dataset */
    ort_operation_options operation; /* its `replace` also allows replacing a column called `name` */
} ort_define_options;

/* Computes and stores the column. Without `out`, open `dataset` to change it; the handle keeps its old version. */
ORTHANT_MUST_USE ort_status ort_define(ort_dataset *dataset, const ort_define_options *options, ort_error *err);
