/* buffer.h: a growable byte buffer for writing, and a bounds-checked cursor for reading. Numbers are little-endian.
 * After a failure both keep `failed` set, so a series of calls needs only one check, at its end. */
#pragma once

#include <stdint.h>

#include "base/spill.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Orthant needs a little-endian machine");

/* Buffers and arenas keep this many spare bytes after their data, so vector code may overrun. */
enum { ORTHANT_PADDING = 64 };

#define ORTHANT_COUNT(array) (sizeof(array) / sizeof *(array))
#define ORTHANT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ORTHANT_MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct ort_buffer {
    uint8_t *bytes;
    size_t size, capacity;
    bool failed;
    ort_budget *budget; /* if set (while empty), bytes beyond this budget go to a temporary file; freeing keeps it */
    ort_mapping mapping;
} ort_buffer;

/* Appends `size` uninitialised bytes and returns their address, or NULL when out of memory. */
void *ort_buffer_extend(ort_buffer *buffer, size_t size);
/* Discards the contents and returns `size` uninitialised bytes, or NULL when out of memory. */
void *ort_buffer_reset(ort_buffer *buffer, size_t size);
void ort_buffer_add(ort_buffer *buffer, const void *bytes, size_t size);
void ort_buffer_fill(ort_buffer *buffer, int byte, size_t size);
void ort_buffer_add_byte(ort_buffer *buffer, unsigned byte);
void ort_buffer_add_u64(ort_buffer *buffer, uint64_t value);
void ort_buffer_add_varint(ort_buffer *buffer, uint64_t value);
/* Appends the text's length as a varint, then its bytes. */
void ort_buffer_add_text(ort_buffer *buffer, const char *text);
/* Appends printf-formatted text. A NUL follows it, which `size` does not count. */
void ort_buffer_print(ort_buffer *buffer, const char *format, ...) ORTHANT_PRINTF(2, 3);
void ort_buffer_free(ort_buffer *buffer);

static inline ort_status ort_buffer_status(const ort_buffer *buffer, ort_error *err) {
    return buffer->failed ? ort_no_memory(err) : ORTHANT_OK;
}

typedef struct ort_cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
} ort_cursor;

static inline ort_cursor ort_cursor_over(const ort_buffer *buffer) {
    return (ort_cursor){buffer->bytes, buffer->size, false};
}

/* The reading functions below advance the cursor. Past the end they set `failed` and return NULL or 0. */
static inline const uint8_t *ort_cursor_take(ort_cursor *cursor, size_t size) {
    if (size > cursor->left || !cursor->at) cursor->failed = true;
    if (cursor->failed) return NULL;
    cursor->at += size;
    cursor->left -= size;
    return cursor->at - size;
}

static inline uint8_t ort_cursor_byte(ort_cursor *cursor) {
    const uint8_t *byte = ort_cursor_take(cursor, 1);
    return byte ? *byte : 0;
}

static inline uint64_t ort_cursor_u64(ort_cursor *cursor) {
    uint64_t value = 0;
    const uint8_t *bytes = ort_cursor_take(cursor, sizeof value);
    if (bytes) __builtin_memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t ort_cursor_varint(ort_cursor *cursor) {
    const uint8_t *at = cursor->at;
    uint64_t value = 0;
    for (size_t i = 0, most = cursor->failed ? 0 : ORTHANT_MIN(cursor->left, (size_t)10); i < most; i++) {
        value |= (uint64_t)(at[i] & 0x7f) << 7 * i;
        if (at[i] >= 0x80) continue;
        cursor->at += i + 1;
        cursor->left -= i + 1;
        return value;
    }
    cursor->failed = true;
    return 0;
}
