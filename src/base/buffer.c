#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

enum { LINE = 64 };

static bool grow(ort_buffer *buffer, size_t capacity) {
    size_t size = capacity + ORTHANT_PADDING;
    uint8_t *bytes = buffer->budget
                         ? ort_spill_grow(buffer->budget, &buffer->mapping, buffer->bytes, buffer->size, size)
                     : buffer->bytes ? realloc(buffer->bytes, size)
                                     : aligned_alloc(LINE, (size + LINE - 1) / LINE * LINE);
    if (!bytes) return false;
    buffer->bytes = bytes;
    buffer->capacity = buffer->budget ? buffer->mapping.size - ORTHANT_PADDING : capacity;
    return true;
}

void *ort_buffer_extend(ort_buffer *buffer, size_t size) {
    if (size > SIZE_MAX / 4) buffer->failed = true;
    if (buffer->failed) return NULL;
    size_t needed = buffer->size + size;
    if ((needed > buffer->capacity || !buffer->bytes) &&
        !grow(buffer, ORTHANT_MAX(needed, buffer->capacity + buffer->capacity / 2))) {
        buffer->failed = true;
        return NULL;
    }
    buffer->size = needed;
    return buffer->bytes + needed - size;
}

void *ort_buffer_reset(ort_buffer *buffer, size_t size) {
    buffer->size = 0;
    /* Nothing is kept, so a larger one is made anew: on a cache line, which realloc would lose. */
    if (size > buffer->capacity && !ort_has_own_pages(&buffer->mapping)) {
        ort_spill_free(&buffer->mapping, buffer->bytes);
        buffer->bytes = NULL;
    }
    return ort_buffer_extend(buffer, size);
}

void ort_buffer_add(ort_buffer *buffer, const void *bytes, size_t size) {
    void *place = ort_buffer_extend(buffer, size);
    if (place && size) memcpy(place, bytes, size);
}

void ort_buffer_fill(ort_buffer *buffer, int byte, size_t size) {
    bool is_new = !buffer->bytes;
    void *place = ort_buffer_extend(buffer, size);
    /* A new mapping is zeros already, and costs nothing until it is touched. */
    if (place && (byte || !is_new || !ort_has_own_pages(&buffer->mapping))) memset(place, byte, size);
}

void ort_buffer_add_byte(ort_buffer *buffer, unsigned byte) { ort_buffer_fill(buffer, (int)(byte & 0xff), 1); }

void ort_buffer_add_u64(ort_buffer *buffer, uint64_t value) { ort_buffer_add(buffer, &value, sizeof value); }

void ort_buffer_add_varint(ort_buffer *buffer, uint64_t value) {
    uint8_t bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7) bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    ort_buffer_add(buffer, bytes, size);
}

void ort_buffer_add_text(ort_buffer *buffer, const char *text) {
    ort_buffer_add_varint(buffer, strlen(text));
    ort_buffer_add(buffer, text, strlen(text));
}

void ort_buffer_print(ort_buffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *place = ort_buffer_extend(buffer, size);
    if (!place) return;
    va_start(args, format);
    vsnprintf(place, size + 1, format, args); /* the NUL lands in the padding */
    va_end(args);
}

void ort_buffer_free(ort_buffer *buffer) {
    ort_spill_free(&buffer->mapping, buffer->bytes);
    *buffer = (ort_buffer){.budget = buffer->budget};
}
