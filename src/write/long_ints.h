/* long_ints.h: detects ints beyond 2^53, which could become equal if their column were widened to floats. */
#pragma once

#include "tree/abstract.h"

/* Whether a column of type `dtype`, with the statistics `values`, holds an int beyond 2^53 in magnitude. */
static inline bool ort_has_long_ints(ort_dtype dtype, const ort_abstract *values) {
    const int64_t most = (int64_t)1 << 53;
    return ort_dtype_read_as(dtype) == ORTHANT_INT &&
           (values->oversize ||
            (ort_abstract_known(values) && !values->floats && (values->max.i > most || values->min.i < -most)));
}
