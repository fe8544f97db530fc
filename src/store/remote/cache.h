/* cache.h: fetched ranges of immutable blobs, in a folder of bounded size that processes share.
 *
 * A range is the file KEY/OFFSET-SIZE. It appears whole, by renaming, and may vanish at any time. Keys are random, so
 * every dataset and mirror uses the one folder. Nothing is synced or checked here: whatever is read from a store is
 * verified above it. A cache that cannot be used just holds nothing. Threads may share a cache. */
#pragma once

#include <limits.h>

#include "store/open_files.h"
#include "store/store.h"

typedef struct ort_cache {
    int folder; /* -1 if there is no cache */
    uint64_t most_bytes;
    _Atomic double locked_out_until;
    char path[PATH_MAX]; /* of the folder, absolute */
    bool is_managed;     /* by a node's disk manager, which keeps the count and the order of use itself */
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

/* Makes the folder if need be, and sets `folder` and `path`. A cache holds copies of private data, so in a folder that
 * others may enter it takes the subfolder user-UID, which they may not. On failure, errno says why. */
bool ort_cache_enter(ort_cache *cache, const char *folder);
const char *ort_cache_problem(int number); /* that errno, in words */
/* As ORTHANT_CACHE and ORTHANT_CACHE_SIZE say, if `wanted`. The caller closes it, after a failure too. */
ORTHANT_MUST_USE ort_status ort_cache_open(ort_cache *cache, bool wanted, ort_error *err);
/* For a command that would only read it: makes no folder, and holds nothing if it cannot be used. */
void ort_cache_open_if_there(ort_cache *cache);
void ort_cache_close(ort_cache *cache);

/* Adds an ort_extent to `out` for each range of the blob that is held now, in no order. */
void ort_cache_list(ort_cache *cache, const char *key, ort_buffer *out);
/* `part` lies within `held`. False if that is gone. */
bool ort_cache_read(ort_cache *cache, const char *key, ort_extent held, ort_range part);
/* Makes room by removing the ranges that were used longest ago. False if it could not be stored. */
bool ort_cache_add(ort_cache *cache, const char *key, ort_extent extent, const void *bytes);
void ort_cache_remove(ort_cache *cache, const char *key, ort_extent held);
/* Only if it is empty. */
void ort_cache_remove_folder(const ort_cache *cache, const char *key);
/* Counts what is held afresh, shelves too, and evicts down to the bound. */
void ort_cache_trim(ort_cache *cache);
