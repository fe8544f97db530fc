/* lossy.h: lossy compression of floats with a guaranteed bound on the error.
 *
 * A transform predicts each cell, and the difference from the prediction is rounded to a fixed step. A cell that is
 * still outside the bound, such as a NaN, is stored exactly, so the bound holds for any transform. */
#pragma once

#include "base/extensions.h"
#include "base/limits.h"
#include "codec/chunk.h"

#define ORTHANT_DEFAULT_TRANSFORM "quantise"

extern const ort_extension_kind ort_transform_kind;

typedef struct ort_rounding {
    double allowance; /* the largest absolute error allowed */
    const char *transform;
    size_t rank;
    const uint64_t *shape;
    const uint8_t *kept; /* if not NULL, flags the cells that were rounded earlier and must not change again */
    bool keeps_lattice;  /* if set, cells that already seem rounded to the step must not change either */
} ort_rounding;

/* Fails unless the transform `name` is built in or registered, and any library that it needs can be loaded. */
ORTHANT_MUST_USE ort_status ort_transform_check(const char *name, ort_error *err);

/* Appends a lossy chunk of floats to `out`, or a lossless one if that is no larger. `stored` receives the values that
 * it decodes to, and `error` their largest difference from the originals. */
ORTHANT_MUST_USE ort_status ort_chunk_encode_rounded(ort_codec *codec, const ort_values *values,
                                                     const ort_cell_hints *hints, const ort_rounding *rounding,
                                                     ort_buffer *out, ort_chunk *stored, double *error, ort_error *err);

/* Decodes a lossy chunk after its header. A transform's error message goes to `codec->complaint`. */
ORTHANT_MUST_USE ort_status ort_lossy_decode(ort_codec *codec, ort_cursor *in, size_t count, ort_dtype dtype,
                                             void *out);
