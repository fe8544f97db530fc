#include "tree/page_cache.h"

#include "tree/patch.h"

typedef struct cached_page {
    ort_page page;
    uint64_t key;
    uint64_t hinted; /* a bit for each child */
} cached_page;

/* Prefetches the entries from `slot` on: readers usually want them next, and a remote store can send them together. */
static void hint_from(ort_store *store, cached_page *cached, unsigned height, size_t slot) {
    enum { MOST_BYTES = 1 << 20 };
    ort_ref refs[ORTHANT_PAGE_ENTRIES];
    size_t count = 0;
    for (uint64_t bytes = 0; slot < ORTHANT_PAGE_ENTRIES && !(cached->hinted >> slot & 1) && bytes < MOST_BYTES;
         slot++) {
        bytes += (refs[count++] = cached->page.children[slot].ref).size;
        cached->hinted |= (uint64_t)1 << slot;
    }
    if (count) (height ? ort_prefetch : ort_prefetch_with_bases)(store, refs, count);
}

ort_status ort_page_cache_find(ort_page_cache *cache, unsigned height, uint64_t code, ort_entry *out, ort_error *err) {
    uint64_t number = code >> (height * ORTHANT_PAGE_LEVELS);
    if (height >= cache->height) {
        *out = number ? (ort_entry){0} : *cache->root;
        return ORTHANT_OK;
    }
    uint64_t key = number / ORTHANT_PAGE_ENTRIES * (ORTHANT_MAX_HEIGHT + 1) + height, hash = ort_hash_mix(1, key);
    cached_page *found;
    for (size_t probe = 0;
         (found = (cached_page *)ort_hashset_next(&cache->pages, hash, &probe)) && found->key != key;) {}
    if (!found) {
        /* Forgetting everything at once costs no bookkeeping, and walks rarely come back. */
        if (cache->arena.total > cache->most_bytes) {
            ort_arena_reset(&cache->arena);
            ort_hashset_clear(&cache->pages);
        }
        ort_entry parent;
        ORTHANT_TRY(ort_page_cache_find(cache, height + 1, code, &parent, err));
        if (!(found = ort_arena_vector(&cache->arena, sizeof *found))) return ort_no_memory(err);
        found->key = key;
        found->hinted = 0;
        ORTHANT_TRY(ort_page_load(cache->store, &parent, &found->page, err));
        if (!ort_hashset_add(&cache->pages, hash, (uintptr_t)found)) return ort_no_memory(err);
    }
    if (ort_store_takes_hints(cache->store) && (height || !cache->reads_no_chunks))
        hint_from(cache->store, found, height, number % ORTHANT_PAGE_ENTRIES);
    *out = found->page.children[number % ORTHANT_PAGE_ENTRIES];
    return ORTHANT_OK;
}

void ort_page_cache_free(ort_page_cache *cache) {
    ort_arena_free(&cache->arena);
    ort_hashset_free(&cache->pages);
}
