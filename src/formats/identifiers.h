/* identifiers.h: a column that got int64 from one file and uint64 from another is declared int64, and each chunk keeps
 * its own type. An output has one type for all the values. */
#pragma once

#include "dataset/column.h"

static inline bool ort_outgrows_int64(const ort_column *column) {
    return column->dtype == ORTHANT_DTYPE_INT64 && column->streams[column->depth].root.abstract.oversize;
}

/* Whether it has values below 0 and from 2^63 up. The abstract of such large ones is in floats. */
static inline bool ort_is_wide(const ort_column *column) {
    return ort_outgrows_int64(column) && column->streams[column->depth].root.abstract.min.f < 0;
}

static inline ort_dtype ort_output_dtype(const ort_column *column) {
    return ort_outgrows_int64(column) && !ort_is_wide(column) ? ORTHANT_DTYPE_UINT64 : column->dtype;
}
