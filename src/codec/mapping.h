/* mapping.h: encodes grid cells without holes as a plain block, as ranks, or as indices of evenly spaced values. */
#pragma once

#include "codec/field.h"

/* Returns item `i` of an array of 32-bit or 64-bit words, sign-extended. */
static inline int64_t ort_word_at(const void *words, unsigned bits, size_t i) {
    return bits == 32 ? ((const int32_t *)words)[i] : ((const int64_t *)words)[i];
}

static inline double ort_word_as_float(int64_t word, unsigned bits) {
    union {
        int64_t word;
        float narrow;
        double wide;
    } both = {word};
    return bits == 32 ? both.narrow : both.wide;
}

/* `out` ends with two encodings of the same data, at offsets `first` and `second`. Keeps only the shorter. */
void ort_keep_shorter(ort_buffer *out, size_t first, size_t second);

void ort_mapping_encode(ort_codec *codec, const ort_field_words *field, const ort_survey *survey, ort_buffer *out);
/* Decodes what ort_mapping_encode wrote. `form` is its first byte, which the caller has already read. */
ORTHANT_MUST_USE ort_status ort_mapping_decode(ort_codec *codec, ort_cursor *in, unsigned form, size_t count,
                                               ort_word_kind kind, void *out);
