/* keys.h: encodes rows of 32-bit keys. The top 16 bits are predicted from neighbours; lower bits are only packed. */
#pragma once

#include "codec/block.h"

enum { ORTHANT_PREDICTED_BITS = 16 };

/* Appends the encoding of `keys`, which have `width` bits each. It overwrites `keys`. */
void ort_keys_encode(ort_codec *codec, uint32_t *keys, size_t count, unsigned width, size_t row_length,
                     ort_buffer *out);

/* Decode keys in two steps. If they have no low bits, a caller may replace ort_keys_finish with a faster kernel of its
 * own. The outputs of both point into the codec's scratch memory. */
ORTHANT_MUST_USE ort_status ort_keys_start(ort_codec *codec, ort_cursor *in, size_t count, ort_stepped_keys *out);
ORTHANT_MUST_USE ort_status ort_keys_finish(ort_codec *codec, ort_cursor *in, const ort_stepped_keys *started,
                                            const uint32_t **out);

/* Bit-packs `count` keys of `width` bits, without prediction. */
void ort_plane_encode(const ort_codec *codec, const uint32_t *keys, size_t count, unsigned width, ort_buffer *out);
ORTHANT_MUST_USE ort_status ort_plane_decode(const ort_codec *codec, ort_cursor *in, size_t count, unsigned width,
                                             uint32_t *out);
