/* copy.h: copies a dataset and its versions from one store to another, object by object. */
#pragma once

#include "base/buffer.h"

typedef struct ort_copy_outcome {
    uint64_t version;
    uint64_t copied, copied_bytes;
    uint64_t present; /* objects that the destination had already */
} ort_copy_outcome;

/* Copies the dataset at `from`. `to` must be new, or an interrupted or older copy of the same dataset. After a failure
 * its head is unchanged, and the objects copied so far stay for the next try. */
ORTHANT_MUST_USE ort_status ort_copy(const char *from, const char *to, ort_copy_outcome *out, ort_error *err);
