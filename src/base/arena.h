/* arena.h: many allocations with one lifetime. All zeros is an empty arena. */
#pragma once

#include "base/buffer.h"

typedef struct ort_arena {
    struct ort_arena_block *first, *current;
    size_t used;        /* of the current block */
    size_t total;       /* handed out since the last reset */
    ort_budget *budget; /* if set, new blocks may spill; freeing keeps it */
} ort_arena;

/* These give NULL without memory. */
void *ort_arena_vector(ort_arena *arena, size_t size); /* unset, on a cache line, and padded */
void *ort_arena_zeroed(ort_arena *arena, size_t size);
char *ort_arena_text(ort_arena *arena, const void *bytes, size_t size); /* a copy, with a NUL */

/* Text as ort_buffer_add_text wrote it. */
char *ort_arena_read_text(ort_arena *arena, ort_cursor *cursor);

/* Forgets every allocation, and keeps the ordinary blocks for the next ones. */
void ort_arena_reset(ort_arena *arena);
void ort_arena_free(ort_arena *arena);
