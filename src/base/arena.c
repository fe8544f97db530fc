#include "base/arena.h"

#include <string.h>

/* To AddressSanitizer a block is one allocation, unless it is told of the parts. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GAP = 8 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { GAP = 0 };
#endif

enum { LINE = 64, FIRST_BLOCK = 16 << 10, LARGEST_KEPT = 4 << 20 };

typedef struct ort_arena_block {
    struct ort_arena_block *next;
    size_t size;
    ort_mapping mapping;
    _Alignas(LINE) uint8_t bytes[];
} block;

static size_t round_up(size_t size, size_t step) { return (size + step - 1) / step * step; }

static bool move_to_block_for(ort_arena *arena, size_t size) {
    block **link = arena->current ? &arena->current->next : &arena->first;
    while (*link && (*link)->size < size) link = &(*link)->next;
    if (!*link) {
        size_t usual = ORTHANT_MIN(ORTHANT_MAX(2 * arena->total, (size_t)FIRST_BLOCK), (size_t)LARGEST_KEPT);
        ort_mapping mapping = {0};
        if (!(*link = ort_spill_grow(arena->budget, &mapping, NULL, 0, ORTHANT_MAX(sizeof(block) + size, usual))))
            return false;
        **link = (block){NULL, mapping.size - sizeof(block), mapping};
    }
    arena->current = *link;
    ASAN_POISON_MEMORY_REGION(arena->current->bytes, arena->current->size);
    return true;
}

static void *take(ort_arena *arena, size_t size, size_t alignment) {
    if (size > SIZE_MAX / 4) return NULL;
    size_t start = round_up(arena->used, alignment);
    if (!arena->current || start + size > arena->current->size) {
        if (!move_to_block_for(arena, size)) return NULL;
        start = 0;
    }
    ASAN_UNPOISON_MEMORY_REGION(arena->current->bytes + start, size);
    arena->used = start + size + GAP;
    arena->total += size;
    return arena->current->bytes + start;
}

void *ort_arena_vector(ort_arena *arena, size_t size) { return take(arena, size + ORTHANT_PADDING, LINE); }

void *ort_arena_zeroed(ort_arena *arena, size_t size) {
    void *memory = take(arena, size, sizeof(uint64_t));
    return memory ? memset(memory, 0, size) : NULL;
}

char *ort_arena_text(ort_arena *arena, const void *bytes, size_t size) {
    char *text = ort_arena_zeroed(arena, size + 1);
    if (text && size) memcpy(text, bytes, size);
    return text;
}

char *ort_arena_read_text(ort_arena *arena, ort_cursor *cursor) {
    size_t size = ort_cursor_varint(cursor);
    const uint8_t *bytes = ort_cursor_take(cursor, size);
    return ort_arena_text(arena, bytes, bytes ? size : 0);
}

static void free_blocks_over(ort_arena *arena, size_t size) {
    for (block **link = &arena->first; *link;) {
        block *candidate = *link;
        if (candidate->size > size) {
            *link = candidate->next;
            ort_mapping mapping = candidate->mapping;
            ASAN_UNPOISON_MEMORY_REGION(candidate->bytes, candidate->size);
            ort_spill_free(&mapping, candidate);
        } else {
            link = &candidate->next;
        }
    }
    *arena = (ort_arena){.first = arena->first, .budget = arena->budget};
}

void ort_arena_reset(ort_arena *arena) { free_blocks_over(arena, LARGEST_KEPT); }

void ort_arena_free(ort_arena *arena) { free_blocks_over(arena, 0); }
