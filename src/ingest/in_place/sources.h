/* sources.h: which files a user has named, and whether they are as they were. */
#pragma once

#include "ingest/open.h"
#include "store/remote/cache_folder.h"

/* Whether this is a file of events, or a folder of such files. */
bool ort_holds_events(const char *path);

/* Refuses a folder of events beside files, which is likelier a slip, such as a glob's own folder, than a wish. */
ORTHANT_MUST_USE ort_status ort_check_not_mixed(const char *const *locations, size_t count, ort_error *err);

/* Adds the absolute path of each file, as a pointer into `arena`. A glob's are in the order of their bytes. */
ORTHANT_MUST_USE ort_status ort_list_files(const char *location, ort_arena *arena, ort_buffer *paths, ort_error *err);

typedef struct ort_fingerprint {
    char text[ORTHANT_CACHE_FOLDER_NAME_SIZE + 1];
} ort_fingerprint;

/* It changes with the files' names, order, sizes and times, the table, and the version of Orthant. */
ORTHANT_MUST_USE ort_status ort_fingerprint_files(ort_words files, const char *tree, ort_fingerprint *out,
                                                  ort_error *err);
