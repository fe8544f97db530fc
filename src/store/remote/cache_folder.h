/* cache_folder.h: whole folders in the cache, as files/NAME. One that is in use is held by a shared lock on the folder,
 * and is not evicted. They count towards the same bound as the ranges. */
#pragma once

#include <limits.h>

#include "store/remote/cache.h"

#define ORTHANT_CACHE_FOLDERS "files"

enum { ORTHANT_CACHE_FOLDER_NAME_SIZE = 32 }; /* hexadecimal digits */

typedef struct ort_cache_folder {
    ort_cache cache;
    int folder;
    bool is_temporary; /* there is no cache, so it lies under TMPDIR until it is closed */
    char path[PATH_MAX];
} ort_cache_folder;

/* Makes it if need be. The caller closes it, after a failure too. */
ORTHANT_MUST_USE ort_status ort_cache_folder_open(ort_cache_folder *self, const char *name, ort_error *err);
/* Removes it if it is not to be kept, or is larger than the whole cache; unless others are using it. */
void ort_cache_folder_close(ort_cache_folder *self, bool keep);

/* Waits to be the only writer. Closing the descriptor ends that. */
ORTHANT_MUST_USE ort_status ort_cache_folder_lock(const ort_cache_folder *self, int *lock, ort_error *err);
/* After writing: evicts what was used longest ago, to make up for it. */
void ort_cache_folder_settle(ort_cache_folder *self);

/* For the cache's eviction. */
uint64_t ort_cache_folder_space(const char *path);
bool ort_cache_folder_evict(const char *path);
