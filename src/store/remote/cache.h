/* cache.h: a local cache of ranges fetched from immutable blobs, in a size-limited folder that processes share.
 *
 * Each range is a file KEY/OFFSET-SIZE, which appears atomically and may be evicted at any time. Keys are random, so
 * all datasets and mirrors can use one folder. Nothing is synced or checked here, because readers verify checksums. A
 * cache that cannot be used behaves as an empty one. Threads may share a cache. */
#pragma once

#include <limits.h>

#include "store/open_files.h"
#include "store/store.h"

typedef struct ort_cache {
    int folder; /* the folder's descriptor, or -1 if there is no cache */
    uint64_t most_bytes;
    _Atomic double locked_out_until;
    char path[PATH_MAX]; /* the folder's absolute path */
    bool is_managed;     /* a cluster node's disk manager tracks the folder's size and order of use */
} ort_cache;

typedef struct ort_extent {
    uint64_t offset, size;
} ort_extent;

enum { ORTHANT_BLOCK_BYTES = 4096 };

static inline uint64_t ort_block_space(uint64_t size) {
    return (size + ORTHANT_BLOCK_BYTES - 1) / ORTHANT_BLOCK_BYTES * ORTHANT_BLOCK_BYTES;
}

typedef struct ort_range_name {
    char text[ORTHANT_KEPT_NAME_BYTES];
} ort_range_name;

ort_range_name ort_cache_name(const char *key, ort_extent extent);

/* Opens or creates the folder, and sets `folder` and `path`. Cached data is private, so if other users can enter the
 * folder, the cache uses its own subfolder user-UID instead. On failure, errno says why. */
bool ort_cache_enter(ort_cache *cache, const char *folder);
const char *ort_cache_problem(int number); /* describes the errno of a failed ort_cache_enter */
/* If `wanted`, opens the cache that ORTHANT_CACHE and ORTHANT_CACHE_SIZE select. Close it even after a failure. */
ORTHANT_MUST_USE ort_status ort_cache_open(ort_cache *cache, bool wanted, ort_error *err);
/* Opens the cache only if its folder already exists, for commands that only read it. Otherwise it is empty. */
void ort_cache_open_if_there(ort_cache *cache);
void ort_cache_close(ort_cache *cache);

/* Appends an ort_extent to `out` for each cached range of the blob `key`, in no particular order. */
void ort_cache_list(ort_cache *cache, const char *key, ort_buffer *out);
/* Reads `part`, which lies within the cached range `held`. Returns false if that has been evicted. */
bool ort_cache_read(ort_cache *cache, const char *key, ort_extent held, ort_range part);
/* Stores a range, evicting the least recently used ones to make room. Returns false if it could not be stored. */
bool ort_cache_add(ort_cache *cache, const char *key, ort_extent extent, const void *bytes);
void ort_cache_remove(ort_cache *cache, const char *key, ort_extent held);
/* Removes the subfolder of the blob `key`, if it is empty. */
void ort_cache_remove_folder(const ort_cache *cache, const char *key);
/* Measures everything in the cache again, including whole cached folders, and evicts down to the size limit. */
void ort_cache_trim(ort_cache *cache);
