/* cache.h: the key under which the cache keeps the dataset of files that are queried in place. */
#pragma once

#include "options/build.h"
#include "store/remote/cache_folder.h"

typedef struct ort_cache_key {
    char text[ORTHANT_CACHE_FOLDER_NAME_SIZE + 1];
} ort_cache_key;

/* A hash of each file's stamp in order, the name of the table (which may be NULL), and the version of Orthant. */
ORTHANT_MUST_USE ort_status ort_cache_key_of(ort_words files, const char *tree, ort_cache_key *out, ort_error *err);
