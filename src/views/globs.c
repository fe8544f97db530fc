#include "views/globs.h"

#include <fnmatch.h>
#include <string.h>

#include "dataset/column.h"

/* As `build --columns` does: by a column's name, or by that of a collection that holds it. */
static bool matches(const char *glob, const char *name) {
    size_t size = strlen(glob);
    return fnmatch(glob, name, FNM_NOESCAPE) == 0 ||
           (strncmp(glob, name, size) == 0 && (!name[size] || name[size] == '_'));
}

static void choose_by(ort_scope *scope, char *glob, const char **names, size_t count, bool of_grid, bool *chosen) {
    glob += strspn(glob, " ");
    for (size_t size = strlen(glob); size && glob[size - 1] == ' ';) glob[--size] = 0;
    char *flat = ort_scope_print(scope, "%s", glob);
    for (char *dot = flat; (dot = strchr(dot, '.'));) *dot = '_';
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        bool taken = of_grid ? strcmp(glob, names[i]) == 0 || fnmatch(glob, names[i], FNM_NOESCAPE) == 0
                             : matches(flat, names[i]);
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
