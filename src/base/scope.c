#include "base/scope.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

enum { OPEN_FOLDERS = 16 };

typedef struct ort_cleanup {
    void (*release)(void *thing);
    void *thing;
    struct ort_cleanup *next;
} cleanup;

ort_status ort_scope_step(ort_scope *scope, void (*task)(ort_scope *, const void *context), const void *context,
                          ort_error *err) {
    scope->trap.err = err;
    scope->trap.status = ORTHANT_OK;
    if (!setjmp(scope->trap.exit)) task(scope, context);
    if (scope->writing && scope->trap.status != ORTHANT_INTERRUPTED)
        ort_error_prefix(err, "cannot write '%s'", scope->writing);
    return scope->trap.status;
}

void ort_scope_end(ort_scope *scope) {
    for (; scope->cleanups; scope->cleanups = scope->cleanups->next) scope->cleanups->release(scope->cleanups->thing);
    ort_arena_free(&scope->arena);
}

ort_status ort_scope_run(ort_scope *scope, void (*task)(ort_scope *, const void *context), const void *context,
                         ort_error *err) {
    ort_status status = ort_scope_step(scope, task, context, err);
    ort_scope_end(scope);
    return status;
}

void ort_scope_defer(ort_scope *scope, void (*release)(void *thing), void *thing) {
    cleanup *added = ort_arena_zeroed(&scope->arena, sizeof *added);
    if (!added) release(thing);
    *(cleanup *)ort_trap_memory(&scope->trap, added) = (cleanup){release, thing, scope->cleanups};
    scope->cleanups = added;
}

void *ort_scope_zeroed(ort_scope *scope, size_t count, size_t size) {
    return ort_trap_memory(&scope->trap, ort_arena_zeroed(&scope->arena, count * size));
}

void *ort_scope_copy(ort_scope *scope, const void *bytes, size_t size) {
    return memcpy(ort_scope_zeroed(scope, 1, size), bytes, size);
}

static char *keep_text(ort_scope *scope, char *text) {
    ort_scope_defer(scope, free, ort_trap_memory(&scope->trap, text));
    return text;
}

char *ort_scope_print(ort_scope *scope, const char *format, ...) {
    char *text;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    return keep_text(scope, size < 0 ? NULL : text);
}

void ort_scope_say(ort_scope *scope, const char *format, ...) {
    ort_error text;
    va_list args;
    va_start(args, format);
    vsnprintf(text.message, sizeof text.message, format, args);
    va_end(args);
    if (scope->on_message) scope->on_message(scope->context, text.message);
}

static void *owned(ort_scope *scope, size_t size, void (*release)(void *)) {
    void *thing = ort_scope_zeroed(scope, 1, size);
    ort_scope_defer(scope, release, thing);
    return thing;
}

static void release_buffer(void *buffer) { ort_buffer_free(buffer); }
static void release_strings(void *pool) { ort_strings_free(pool); }
static void release_json(void *json) { json_decref(json); }

ort_buffer *ort_scope_buffer(ort_scope *scope) { return owned(scope, sizeof(ort_buffer), release_buffer); }
ort_strings *ort_scope_strings(ort_scope *scope) { return owned(scope, sizeof(ort_strings), release_strings); }

json_t *ort_scope_json(ort_scope *scope, json_t *json) {
    ort_scope_defer(scope, release_json, ort_trap_memory(&scope->trap, json));
    return json;
}

json_t *ort_scope_parse(ort_scope *scope, const char *text) {
    json_error_t problem;
    bool ran_out;
    if (!text || !*text) text = "{}";
    json_t *json = ort_json_parse(text, strlen(text), JSON_ALLOW_NUL, &problem, &ran_out);
    if (!json && !ran_out) ort_raise(scope, ORTHANT_CORRUPT, "the stored attributes are not JSON: %s", problem.text);
    return ort_scope_json(scope, json);
}

const char *ort_scope_dump(ort_scope *scope, const json_t *json) {
    return keep_text(scope, ort_json_dump(json, JSON_COMPACT | JSON_ENCODE_ANY));
}

void ort_scope_set(ort_scope *scope, json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0) ort_trap_raise(&scope->trap, ort_no_memory(scope->trap.err));
}

void ort_scope_append(ort_scope *scope, json_t *array, json_t *value) {
    if (json_array_append_new(array, value) != 0) ort_trap_raise(&scope->trap, ort_no_memory(scope->trap.err));
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_folder(void *path) { nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT); }

const char *ort_scope_folder(ort_scope *scope, const char *prefix) {
    char *path = ort_scope_print(scope, "%sXXXXXX", prefix);
    if (!mkdtemp(path))
        ort_raise(scope, ORTHANT_IO, "cannot make the temporary folder '%sXXXXXX': %s", prefix, ort_cause(errno));
    ort_scope_defer(scope, remove_folder, path);
    return path;
}
