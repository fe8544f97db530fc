/* long_ints.h: ints that a column may not hold if it is widened to floats, since neighbours would become equal. */
#pragma once

#include "tree/abstract.h"

/* Of the values of a column of this type. */
static inline bool ort_has_long_ints(ort_dtype dtype, const ort_abstract *values) {
    const int64_t most = (int64_t)1 << 53;
    return ort_dtype_read_as(dtype) == ORTHANT_INT &&
           (values->oversize ||
            (ort_abstract_known(values) && !values->floats && (values->max.i > most || values->min.i < -most)));
}
