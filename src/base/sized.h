/* sized.h: writes and reads byte strings that are prefixed with their size as a varint. */
#pragma once

#include "base/buffer.h"

/* Appends the size and the bytes of `part`. If `part` has failed, `out` fails too. */
static inline void ort_buffer_add_sized(ort_buffer *out, const ort_buffer *part) {
    ort_buffer_add_varint(out, part->size);
    ort_buffer_add(out, part->bytes, part->size);
    out->failed |= part->failed;
}

/* Reads a size and returns a cursor over that many bytes. If `in` is too short, both cursors are marked failed. */
static inline ort_cursor ort_cursor_sized(ort_cursor *in) {
    size_t size = ort_cursor_varint(in);
    const uint8_t *bytes = ort_cursor_take(in, size);
    return (ort_cursor){bytes, bytes ? size : 0, in->failed};
}
