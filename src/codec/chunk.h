/* chunk.h: encodes and decodes a chunk: the values of one column in one leaf of the tree. */
#pragma once

#include "codec/block.h"

/* A decoded chunk. Its values are valid until the next decode into the same struct. A zeroed struct is empty. */
typedef struct ort_chunk {
    ort_values values; /* the narrowest of int32, int64, uint64, float32, float64 or string that holds them */
    ort_buffer data, states;
} ort_chunk;

/* Encodes `values` as a chunk and appends it to `out`. Strings must all be interned in one pool. */
ORTHANT_MUST_USE ort_status ort_chunk_encode(ort_codec *codec, const ort_values *values, ort_buffer *out,
                                             ort_error *err);

/* Hints about a grid's cells that help the encoder to compress them. */
typedef struct ort_cell_hints {
    size_t row_length; /* cells in one row; neighbouring cells are expected to be similar */
    bool packed;       /* the values are probably integer * scale + offset */
    double scale, offset;
    size_t slice_length; /* if not 0, cells in one 2-D slice, such as a time step */
} ort_cell_hints;

/* Encodes a box of a grid as a chunk, predicting cells from their neighbours, and appends it to `out`. */
ORTHANT_MUST_USE ort_status ort_chunk_encode_cells(ort_codec *codec, const ort_values *values,
                                                   const ort_cell_hints *hints, ort_buffer *out, ort_error *err);

/* Writes the header of a lossy chunk. The caller appends the body. */
void ort_chunk_start_lossy(const ort_values *values, ort_buffer *out);

/* Returns an encoded chunk's number of values. Check it before decoding: a few damaged bytes may claim very many. */
uint64_t ort_chunk_count(ort_cursor bytes);

/* Decodes a chunk, interning strings in `pool`. It sets no error message, since only the caller knows the location. */
ORTHANT_MUST_USE ort_status ort_chunk_decode(ort_codec *codec, ort_cursor bytes, ort_strings *pool, ort_chunk *out);

void ort_chunk_free(ort_chunk *chunk);
