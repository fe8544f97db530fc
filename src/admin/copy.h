/* copy.h: a dataset with its versions, from one store to another, object for object. */
#pragma once

#include "base/buffer.h"

typedef struct ort_copy_outcome {
    uint64_t version;
    uint64_t copied, copied_bytes;
    uint64_t present; /* objects that the destination had already */
} ort_copy_outcome;

/* The destination is new, or an interrupted or older copy of the same dataset. A failure leaves its head as it was,
 * and what was copied for the next try. */
ORTHANT_MUST_USE ort_status ort_copy(const char *from, const char *to, ort_copy_outcome *out, ort_error *err);
