/* work.h: internals shared by the parts of the lossy codec. Transforms work in units of the chunk's rounding step. */
#pragma once

#include <math.h>

#include "codec/lossy/lossy.h"

/* Indices of the scratch buffers in ort_codec.lossy, grouped by the file that uses them. */
typedef enum ort_lossy_buffer {
    ORTHANT_LOSSY_STREAM, /* this and the next are for entropy.c */
    ORTHANT_LOSSY_CLASSES,
    ORTHANT_LOSSY_RESIDUALS, /* this and the next are for predicted.c */
    ORTHANT_LOSSY_PLANE,
    ORTHANT_LOSSY_CELLS, /* this and the next four are for lossy.c */
    ORTHANT_LOSSY_BASE,
    ORTHANT_LOSSY_KEYS,
    ORTHANT_LOSSY_HOLES,
    ORTHANT_LOSSY_EXCEPTIONS,
    ORTHANT_LOSSY_INTS, /* this and the rest are for the transforms */
    ORTHANT_LOSSY_ORDER,
    ORTHANT_LOSSY_FLOATS,
    ORTHANT_LOSSY_SPARE,
    ORTHANT_LOSSY_MODES,
} ort_lossy_buffer;

/* Returns the scratch buffer `use`, with room for `count` items of `size` bytes, or NULL when out of memory. */
static inline void *ort_lossy_room(ort_codec *codec, ort_lossy_buffer use, size_t count, size_t size) {
    return ort_buffer_reset(&codec->lossy[use], count * size);
}

/* A box's shape in three dimensions. Those of length 1 are dropped, and all but the last two merge into `planes`. */
typedef struct ort_planes {
    size_t planes, rows, columns;
} ort_planes;

static inline size_t ort_planes_cells(ort_planes shape) { return shape.planes * shape.rows * shape.columns; }

/* Rounds to the nearest int, clamped to 2^30 either way. NaN gives 0. */
static inline int32_t ort_nearest_int(double x) {
    const double most = 0x1p30, magic = 0x1.8p52; /* adding `magic` rounds the fraction away */
    return x == x ? (int32_t)((x < -most ? -most : x > most ? most : x) + magic - magic) : 0;
}

typedef struct ort_transforming {
    ort_codec *codec;
    ort_error *complaint;
    ort_planes shape;
    double step, centre; /* a value is (centre + cell) * step */
    /* The members below are used only for encoding. */
    const ort_rounding *rounding;
    const double *cells; /* the values in steps; a NaN or huge value is replaced by the cell before it */
    unsigned attempt;    /* counts the attempts to encode this chunk, from 0 */
    bool has_more;       /* the transform sets this if another attempt, with more detail, may compress better */
} ort_transforming;

/* A lossy transform. `decode` writes a prediction to `base`, and the codec stores each cell's difference from it.
 * Errors other than ORTHANT_NO_MEMORY and ORTHANT_CORRUPT must leave a message in `job->complaint`. */
typedef struct ort_transform_codec {
    ort_status (*encode)(ort_transforming *job, ort_buffer *out);
    ort_status (*decode)(const ort_transforming *job, ort_cursor *in, double *base);
    ort_status (*prepare)(ort_error *err); /* loads what encoding needs; may be NULL */
} ort_transform_codec;

extern const ort_transform_codec ort_dct_codec, ort_wavelet_codec, ort_eof_codec, ort_complex_eof_codec,
    ort_registered_codec;

/* The rounding step of coefficients, relative to that of cells. An orthonormal basis then needs few corrections. */
#define ORTHANT_COEFFICIENT_STEP 0.875

/* Entropy-codes small ints whose magnitude may vary along the array. Sets `out->failed` when out of memory. */
void ort_entropy_encode(ort_codec *codec, const int32_t *ints, size_t count, ort_buffer *out);
ORTHANT_MUST_USE ort_status ort_entropy_decode(ort_codec *codec, ort_cursor *in, size_t count, int32_t *out);

/* Encodes ints by predicting each from its neighbours. `holes`, which may be NULL, flags ints that are not stored; both
 * encoding and decoding leave arbitrary values in those places. */
void ort_predicted_encode(ort_codec *codec, int32_t *ints, ort_planes shape, const uint8_t *holes, ort_buffer *out);
ORTHANT_MUST_USE ort_status ort_predicted_decode(ort_codec *codec, ort_cursor *in, ort_planes shape,
                                                 const uint8_t *holes, int32_t *out);
