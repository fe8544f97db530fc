/* sources.h: lists the files that a user has named in place of a dataset. */
#pragma once

#include "ingest/open.h"

/* Whether this is a file of events, or a folder of such files. */
bool ort_holds_events(const char *path);

/* Refuses a folder of events beside files, which is likelier a slip, such as a glob's own folder, than a wish. */
ORTHANT_MUST_USE ort_status ort_check_not_mixed(const char *const *locations, size_t count, ort_error *err);

/* Adds the absolute path of each file, as a pointer into `arena`. A glob's are in the order of their bytes. */
ORTHANT_MUST_USE ort_status ort_list_files(const char *location, ort_arena *arena, ort_buffer *paths, ort_error *err);
