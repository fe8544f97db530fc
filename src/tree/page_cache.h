/* page_cache.h: random access to the entries of one index, with a cache of recently loaded pages. Not thread-safe. */
#pragma once

#include "tree/index.h"

/* The cache. Set `store`, `root`, `height` and the size limit `most_bytes`, and leave the rest zero. */
typedef struct ort_page_cache {
    ort_store *store;
    const ort_entry *root;
    unsigned height; /* the height of `root` in the index */
    size_t most_bytes;
    ort_arena arena;
    ort_hashset pages;
    bool reads_no_chunks; /* if set, lookups do not prefetch chunks from a remote store */
} ort_page_cache;

/* Finds the entry at `height` (at most the root's) that covers the leaf `code`. It is empty beyond the index's end. */
ORTHANT_MUST_USE ort_status ort_page_cache_find(ort_page_cache *cache, unsigned height, uint64_t code, ort_entry *out,
                                                ort_error *err);
void ort_page_cache_free(ort_page_cache *cache);
