/* intervals.h: the element-wise operations, on ranges of values. A result holds every value that the kernel
 * could give for operands in their ranges. */
#pragma once

#include "kernels/kernels.h"

/* Bools and ints use `i`, and strings too, for their hashes. Floats that can only be NaN have low > high. */
typedef struct ort_interval {
    ort_scalar low, high;
    bool may_be_nan;
} ort_interval;

static inline ort_interval ort_ints_between(int64_t low, int64_t high) {
    return (ort_interval){{.i = low}, {.i = high}, false};
}

ort_interval ort_interval_of_any(ort_type type);
ort_interval ort_interval_of_one(ort_type type, ort_scalar value);
ort_interval ort_interval_union(ort_type type, ort_interval a, ort_interval b);

/* Moves both ends of `x` outward by `error`, which must be 0 unless `x` holds floats. */
ort_interval ort_interval_widen(ort_interval x, double error);

/* `type` is the result's, and `operand_type` the first operand's. */
ort_interval ort_interval_apply(ort_map_op op, ort_type type, ort_type operand_type, const ort_interval *operands);
