/* cache_folder.h: whole folders kept in the local cache, as files/NAME. They count towards the cache's size limit. Each
 * user holds a shared lock on the folder, which protects it from eviction. */
#pragma once

#include <limits.h>

#include "store/remote/cache.h"

#define ORTHANT_CACHE_FOLDERS "files"

enum { ORTHANT_CACHE_FOLDER_NAME_SIZE = 32 }; /* a folder's name has this many hexadecimal digits */

typedef struct ort_cache_folder {
    ort_cache cache;
    int folder;
    bool is_temporary; /* there is no cache, so the folder is under TMPDIR and is removed on closing */
    char path[PATH_MAX];
} ort_cache_folder;

/* Opens the cache folder `name`, creating it if necessary. The caller closes it, even after a failure. */
ORTHANT_MUST_USE ort_status ort_cache_folder_open(ort_cache_folder *self, const char *name, ort_error *err);
/* Closes the folder. Unless others are using it, removes it if `keep` is false or it exceeds the cache's limit. */
void ort_cache_folder_close(ort_cache_folder *self, bool keep);

/* Waits for the exclusive right to write in the folder. Close the descriptor `*lock` to give that up. */
ORTHANT_MUST_USE ort_status ort_cache_folder_lock(const ort_cache_folder *self, int *lock, ort_error *err);
/* Call after writing in the folder: evicts the least recently used data until the cache is within its limit. */
void ort_cache_folder_settle(ort_cache_folder *self);

/* Used for eviction: the disk space of the folder at `path`; and its removal, which fails if it is in use. */
uint64_t ort_cache_folder_space(const char *path);
bool ort_cache_folder_evict(const char *path);
