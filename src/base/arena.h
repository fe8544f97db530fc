/* arena.h: an allocator whose allocations are all freed together. A zeroed struct is an empty arena. */
#pragma once

#include "base/buffer.h"

typedef struct ort_arena {
    struct ort_arena_block *first, *current;
    size_t used;        /* bytes used in the current block */
    size_t total;       /* bytes allocated since the last reset */
    ort_budget *budget; /* if set, blocks beyond this budget go to temporary files; ort_arena_free keeps it */
} ort_arena;

/* The four allocating functions return NULL when out of memory. */
void *ort_arena_vector(ort_arena *arena, size_t size); /* uninitialised, cache-line aligned and padded for SIMD */
void *ort_arena_zeroed(ort_arena *arena, size_t size);
char *ort_arena_text(ort_arena *arena, const void *bytes, size_t size); /* copies `bytes` and adds a NUL */

/* Reads a varint length and that many bytes from `cursor`, and returns a NUL-terminated copy. */
char *ort_arena_read_text(ort_arena *arena, ort_cursor *cursor);

/* Invalidates every allocation. Blocks of up to 4 MiB are kept for reuse. */
void ort_arena_reset(ort_arena *arena);
void ort_arena_free(ort_arena *arena);
