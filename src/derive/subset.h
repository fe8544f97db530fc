/* subset.h: some of a dataset, or all of it, as another dataset or a file. */
#pragma once

#include "formats/out/rows.h"
#include "options/operation.h"

ORTHANT_MUST_USE ort_status ort_subset(ort_dataset *dataset, const char *out, const ort_subset_options *options,
                                       ort_error *err);

/* The events that a subset would hold. The dataset and the options are borrowed until the scope ends. */
ort_rows *ort_subset_rows(ort_scope *scope, ort_dataset *dataset, const ort_subset_options *options);
