#include "ingest/in_place/sources.h"

#include <errno.h>
#include <fts.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/registry.h"

static bool is_glob(const char *location) { return strpbrk(location, "*?[") && access(location, F_OK) != 0; }

static int by_name(const FTSENT **a, const FTSENT **b) { return strcmp((*a)->fts_name, (*b)->fts_name); }

/* As in python/orthant/readers/folders.py: _SUCCESS, checksums and unfinished parts are no input. */
static bool is_passed_over(FTS *tree, FTSENT *entry) {
    bool is_partition = entry->fts_info != FTS_F && strchr(entry->fts_name, '=');
    bool passed = entry->fts_level && strchr("._", entry->fts_name[0]) && !is_partition;
    if (passed) fts_set(tree, entry, FTS_SKIP);
    return passed;
}

bool ort_holds_events(const char *path) {
    enum { MOST_ENTRIES = 100 }; /* a wrong name may be that of a vast tree */
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, by_name);
    bool found = false;
    int entries = 0;
    for (FTSENT *entry; tree && !found && entries < MOST_ENTRIES && (entry = fts_read(tree));) {
        if (is_passed_over(tree, entry)) continue;
        entries++;
        const ort_file_format *format = entry->fts_info == FTS_F ? ort_format_of(entry->fts_path) : NULL;
        found = format && format->open_events;
    }
    if (tree) fts_close(tree);
    return found;
}

static bool is_dataset(const char *folder) {
    char head[PATH_MAX];
    snprintf(head, sizeof head, "%s/%s", folder, ORTHANT_HEAD_KEY);
    return access(head, F_OK) == 0;
}

bool ort_names_files(const char *location) {
    struct stat facts;
    if (ort_store_has_scheme(location)) return false;
    if (stat(location, &facts) != 0) return is_glob(location) && !strchr(location, '@');
    return !S_ISDIR(facts.st_mode) || ort_format_of(location) || (!is_dataset(location) && ort_holds_events(location));
}

ort_status ort_check_not_mixed(const char *const *locations, size_t count, ort_error *err) {
    const char *folder = NULL;
    bool has_files = false;
    for (size_t i = 0; i < count; i++) {
        struct stat facts;
        if (stat(locations[i], &facts) != 0) continue;
        if (!S_ISDIR(facts.st_mode)) has_files = true;
        else if (!folder && ort_holds_events(locations[i])) folder = locations[i];
    }
    if (!folder || !has_files) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID, "'%s' is not a file; give files, or folders of them, but not both", folder);
}

static ort_status add_path(const char *path, ort_arena *arena, ort_buffer *paths, ort_error *err) {
    char here[PATH_MAX] = "", whole[2 * PATH_MAX];
    if (*path != '/' && !getcwd(here, sizeof here))
        return ort_fail(err, ORTHANT_IO, "cannot find the working directory: %s", ort_cause(errno));
    snprintf(whole, sizeof whole, "%s%s%s", here, *here ? "/" : "", path + (strncmp(path, "./", 2) == 0 ? 2 : 0));
    const char *kept = ort_arena_text(arena, whole, strlen(whole));
    ort_buffer_add(paths, &kept, sizeof kept);
    return kept ? ort_buffer_status(paths, err) : ort_no_memory(err);
}

static int by_bytes(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

ort_status ort_list_files(const char *location, ort_arena *arena, ort_buffer *paths, ort_error *err) {
    if (ort_store_has_scheme(location) || (access(location, F_OK) == 0 && !ort_names_files(location)))
        return ort_fail(err, ORTHANT_INVALID, "'%s' is not a file; give one dataset, or any number of files", location);
    if (!is_glob(location)) return add_path(location, arena, paths, err);
    glob_t found = {0};
    int problem = glob(location, GLOB_NOSORT | GLOB_TILDE, NULL, &found);
    ort_status status = problem == GLOB_NOSPACE ? ort_no_memory(err)
                        : problem               ? ort_fail(err, ORTHANT_NOT_FOUND, "no file matches '%s'", location)
                                                : ORTHANT_OK;
    if (!problem) qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, by_bytes);
    for (size_t i = 0; i < found.gl_pathc && status == ORTHANT_OK; i++)
        status = add_path(found.gl_pathv[i], arena, paths, err);
    globfree(&found);
    return status;
}
