#include "dataset/inputs.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dataset/deferred.h"

bool ort_inputs_add(const ort_inputs **list, ort_arena *arena, const char *location) {
    char here[PATH_MAX], whole[2 * PATH_MAX];
    if (*location != '/' && !ort_store_has_scheme(location) && getcwd(here, sizeof here) &&
        (size_t)snprintf(whole, sizeof whole, "%s/%s", here, location) < sizeof whole)
        location = whole;
    ort_inputs *added = ort_arena_zeroed(arena, sizeof *added);
    if (!added || !(added->location = ort_arena_text(arena, location, strlen(location)))) return false;
    added->next = *list;
    *list = added;
    return true;
}

bool ort_inputs_add_dataset(const ort_inputs **list, ort_arena *arena, const ort_dataset *dataset) {
    for (size_t i = 0; dataset->source && i < dataset->source->path_count; i++)
        if (!ort_inputs_add(list, arena, dataset->source->paths[i])) return false;
    return ort_inputs_add(list, arena, ort_store_absolute(dataset->store).text);
}

void ort_scope_reads(ort_scope *scope, const ort_inputs *inputs) {
    for (; inputs; inputs = inputs->next)
        if (!ort_inputs_add(&scope->inputs, &scope->arena, inputs->location))
            ort_trap_raise(&scope->trap, ort_no_memory(scope->trap.err));
}

void ort_scope_reads_dataset(ort_scope *scope, const ort_dataset *dataset) {
    if (!ort_inputs_add_dataset(&scope->inputs, &scope->arena, dataset))
        ort_trap_raise(&scope->trap, ort_no_memory(scope->trap.err));
}

/* A location, taken apart. */
typedef struct place {
    char path[PATH_MAX]; /* empty on a server; of the database, for SQLite */
    const char *name;    /* within the database, or the whole URL; else NULL */
    bool exists;
    struct stat facts;
} place;

static void find_place(const char *location, place *out) {
    static const char sqlite[] = "sqlite:";
    size_t size = strlen(location);
    out->name = NULL;
    if (strncmp(location, sqlite, strlen(sqlite)) == 0) {
        location += strlen(sqlite);
        out->name = strrchr(location, '/') ?: "";
        size = strlen(location) - strlen(out->name);
    } else if (ort_store_has_scheme(location)) {
        out->name = location;
        size = 0;
    }
    snprintf(out->path, sizeof out->path, "%.*s", (int)size, location);
    out->exists = stat(out->path, &out->facts) == 0;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static size_t size_without_slashes(const char *name) {
    size_t size = strlen(name);
    while (size && name[size - 1] == '/') size--;
    return size;
}

static bool is_same_place(const place *a, const place *b) {
    bool same_file = a->exists && b->exists && is_same_file(&a->facts, &b->facts);
    if (!a->name || !b->name) return same_file;
    size_t size = size_without_slashes(a->name);
    return (same_file || (!*a->path && !*b->path)) && size == size_without_slashes(b->name) &&
           memcmp(a->name, b->name, size) == 0;
}

static bool leads_into(const char *path, const struct stat *folder) {
    char real[PATH_MAX];
    if (!realpath(path, real)) return false;
    for (char *end = real + strlen(real); end && end > real; end = strrchr(real, '/')) {
        struct stat facts;
        *end = 0;
        if (stat(real, &facts) == 0 && is_same_file(&facts, folder)) return true;
    }
    return false;
}

/* Either the name or, if that is a symbolic link, what it points to. */
static bool lies_inside(const place *inner, const place *outer) {
    if (!*inner->path || !outer->exists || !S_ISDIR(outer->facts.st_mode)) return false;
    char parent[PATH_MAX];
    memcpy(parent, inner->path, sizeof parent);
    return leads_into(inner->path, &outer->facts) || leads_into(dirname(parent), &outer->facts);
}

ort_status ort_check_apart(const char *output, const char *input, ort_error *err) {
    place out, in;
    find_place(output, &out);
    find_place(input, &in);
    const char *relation = is_same_place(&out, &in) ? "is"
                           : lies_inside(&out, &in) ? "lies inside"
                           : lies_inside(&in, &out) ? "holds"
                                                    : NULL;
    if (!relation) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID, "the output '%s' %s the input '%s'; write it somewhere else", output,
                    relation, input);
}

ort_status ort_inputs_check(const ort_inputs *list, const char *output, ort_error *err) {
    for (; list; list = list->next) ORTHANT_TRY(ort_check_apart(output, list->location, err));
    return ORTHANT_OK;
}
