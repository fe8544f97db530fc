#include "base/glob.h"

#include <fnmatch.h>
#include <string.h>

bool ort_glob_matches(const char *glob, const char *name, unsigned flags) {
    size_t size = strlen(glob);
    if (strncmp(glob, name, size) == 0 && (!name[size] || (name[size] == '_' && flags & ORTHANT_GLOB_COLLECTIONS)))
        return true;
    return fnmatch(glob, name, flags & ORTHANT_GLOB_ESCAPES ? 0 : FNM_NOESCAPE) == 0;
}
