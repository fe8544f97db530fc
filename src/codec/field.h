/* field.h: the lossless codec for a "field": a box of grid cells in which neighbours are similar.
 *
 * field.c takes out the holes, such as a land mask. mapping.c turns the other cells into integer keys, by rank or by an
 * even spacing that lattice.c finds, and keys.c stores the keys. Encoders set `out->failed` when out of memory. */
#pragma once

#include "codec/chunk.h"

typedef struct ort_field_words {
    ort_word_kind kind;
    size_t count;
    const void *words;
    ort_cell_hints hints;
} ort_field_words;

/* The encodings of a field, stored as its first byte. A lattice uses ORTHANT_FIELD_LATTICE plus its ort_arithmetic. */
enum {
    ORTHANT_FIELD_BLOCK,
    ORTHANT_FIELD_HOLES_LEFT_OUT,
    ORTHANT_FIELD_HOLES_FILLED,
    ORTHANT_FIELD_RANKS,
    ORTHANT_FIELD_LATTICE,
    ORTHANT_FIELD_SLICED = 7,
    ORTHANT_FIELD_CORRECTED = 0x80,
};

/* Appends the encoded field. `nulls` is NULL, or flags at least one cell as null; the words of such cells must be 0. */
void ort_field_encode(ort_codec *codec, const ort_field_words *field, const uint8_t *nulls, ort_buffer *out);

/* Decodes a field. `out` needs ORTHANT_PADDING spare bytes. Pass `states` only if the field was encoded with nulls. */
ORTHANT_MUST_USE ort_status ort_field_decode(ort_codec *codec, ort_cursor *in, size_t count, ort_word_kind kind,
                                             void *out, uint8_t *states);
