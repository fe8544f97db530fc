#include "views/globs.h"

#include <string.h>

#include "base/glob.h"
#include "dataset/column.h"

static void choose_by(ort_scope *scope, char *glob, const char **names, size_t count, bool of_grid, bool *chosen) {
    glob += strspn(glob, " ");
    for (size_t size = strlen(glob); size && glob[size - 1] == ' ';) glob[--size] = 0;
    char *flat = ort_scope_print(scope, "%s", glob);
    for (char *dot = flat; (dot = strchr(dot, '.'));) *dot = '_';
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        bool taken = ort_glob_matches(of_grid ? glob : flat, names[i], of_grid ? 0 : ORTHANT_GLOB_COLLECTIONS);
        taken &= strcmp(names[i], ORTHANT_FILE_COLUMN) != 0;
        chosen[i] |= taken;
        found |= taken;
    }
    if (!found)
        ort_raise(scope, ORTHANT_INVALID, "no %s matches --columns '%s'", of_grid ? "variable" : "column", glob);
}

bool *ort_choose_by_globs(ort_scope *scope, const char *const *lists, size_t list_count, const char **names,
                          size_t count, bool of_grid) {
    bool *chosen = memset(ort_scope_zeroed(scope, count, sizeof *chosen), !list_count, count);
    for (size_t i = 0; i < list_count; i++) {
        char *list = ort_scope_print(scope, "%s", lists[i]);
        for (char *rest = list, *glob; (glob = strsep(&rest, ","));)
            if (*glob || glob == list) choose_by(scope, glob, names, count, of_grid, chosen);
    }
    return chosen;
}
