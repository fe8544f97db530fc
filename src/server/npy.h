/* npy.h: writes an array in NumPy's .npy format, which numpy.load reads without pickles. */
#pragma once

#include "base/types.h"

/* Writes the values as a .npy file. Strings become fixed-width Unicode, and fail if that exceeds the size limit. */
ORTHANT_MUST_USE ort_status ort_npy_write(const ort_values *values, unsigned rank, const uint64_t *shape,
                                          ort_buffer *out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_npy_check_size(uint64_t count, size_t item_size, ort_error *err);
