/* glob.h: the one matcher of column names. python/orthant/globs.py does the same for Python. */
#pragma once

#include <stdbool.h>

enum {
    ORTHANT_GLOB_ESCAPES = 1,     /* a backslash quotes the next character */
    ORTHANT_GLOB_COLLECTIONS = 2, /* `Jet` also matches `Jet_pt` */
};

/* A name always matches itself, even if it holds `[` or `*`. */
bool ort_glob_matches(const char *glob, const char *name, unsigned flags);
