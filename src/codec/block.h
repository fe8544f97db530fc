/* block.h: losslessly encodes an array of 32-bit or 64-bit words by bit-packing, deltas or a dictionary. */
#pragma once

#include "kernels/kernels.h"

/* One thread's scratch memory for encoding and decoding. Set `kernels` and leave the rest zero. */
typedef struct ort_codec {
    const ort_kernels *kernels;
    ort_buffer planes[2], derived;                        /* scratch for block.c */
    ort_buffer words, body, texts;                        /* scratch for chunk.c */
    ort_buffer kept[2], keys, spare, tops, steps, widths; /* scratch for the lossless grid codec */
    ort_buffer lossy[16];                                 /* scratch for the lossy codec */
    ort_error *complaint;                                 /* if not NULL, receives a lossy transform's error */
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
} ort_codec;

void ort_codec_free(ort_codec *codec);

/* Empties `buffer` and returns `size` bytes in it, cache-line aligned for fast vector access. NULL if out of memory. */
static inline void *ort_aligned_room(ort_buffer *buffer, size_t size) {
    enum { LINE = 64 };
    uint8_t *bytes = ort_buffer_reset(buffer, size + LINE);
    return bytes ? bytes + -(uintptr_t)bytes % LINE : NULL;
}

static inline unsigned ort_bits_for(uint64_t largest) { return largest ? 64 - (unsigned)__builtin_clzll(largest) : 0; }

/* Appends a block. `words` holds `bits`-bit patterns, sign-extended. Sets `out->failed` when out of memory. */
void ort_block_encode(ort_codec *codec, const int64_t *words, size_t count, unsigned bits, bool floats,
                      ort_buffer *out);

/* Decodes a block into `count` words of `bits` bits. `out` needs ORTHANT_PADDING spare bytes. Returns ORTHANT_CORRUPT
 * or ORTHANT_NO_MEMORY on failure. */
ORTHANT_MUST_USE ort_status ort_block_decode(ort_codec *codec, ort_cursor *in, size_t count, unsigned bits, void *out);
