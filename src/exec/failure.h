/* failure.h: a row that Python would have raised on, and the message for it. */
#pragma once

#include "dataset/dataset.h"
#include "plan/program.h"

typedef struct ort_failure {
    int64_t fault;      /* 0: none */
    uint64_t leaf, row; /* the leaf's code; the row's number, or a cell's position in C order */
} ort_failure;

/* The failure that comes first in the walk, which is the same for any number of threads. */
static inline ort_failure ort_earlier_failure(ort_failure a, ort_failure b) {
    return !b.fault || (a.fault && (a.leaf != b.leaf ? a.leaf < b.leaf : a.row <= b.row)) ? a : b;
}

ORTHANT_MUST_USE ort_status ort_report_failure(ort_dataset *dataset, const ort_program *program, ort_failure failure,
                                               ort_error *err);
