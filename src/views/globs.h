/* globs.h: what --columns chooses. */
#pragma once

#include "base/scope.h"

/* A flag for each name. Each of `lists` holds comma-separated globs, of which every one must match; with none, all are
 * chosen. */
bool *ort_choose_by_globs(ort_scope *scope, const char *const *lists, size_t list_count, const char **names,
                          size_t count, bool of_grid);
