#include "base/scope.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "dataset/inputs.h"

enum { OPEN_FOLDERS = 16 };

typedef struct ort_cleanup {
    void (*release)(void *thing);
    void *thing;
    struct ort_cleanup *next;
} cleanup;

ort_status ort_work_step(ort_work *work, void (*task)(ort_work *, const void *context), const void *context,
                         ort_error *err) {
    work->trap.err = err;
    work->trap.status = ORTHANT_OK;
    if (!setjmp(work->trap.exit)) task(work, context);
    if (work->writing && work->trap.status != ORTHANT_INTERRUPTED)
        ort_error_prefix(err, "cannot write '%s'", work->writing);
    return work->trap.status;
}

void ort_work_end(ort_work *work) {
    for (; work->cleanups; work->cleanups = work->cleanups->next) work->cleanups->release(work->cleanups->thing);
    ort_arena_free(&work->arena);
}

ort_status ort_work_run(ort_work *work, void (*task)(ort_work *, const void *context), const void *context,
                        ort_error *err) {
    ort_status status = ort_work_step(work, task, context, err);
    ort_work_end(work);
    return status;
}

void ort_work_defer(ort_work *work, void (*release)(void *thing), void *thing) {
    cleanup *added = ort_arena_zeroed(&work->arena, sizeof *added);
    if (!added) release(thing);
    *(cleanup *)ort_trap_memory(&work->trap, added) = (cleanup){release, thing, work->cleanups};
    work->cleanups = added;
}

void *ort_work_zeroed(ort_work *work, size_t count, size_t size) {
    return ort_trap_memory(&work->trap, ort_arena_zeroed(&work->arena, count * size));
}

void *ort_work_copy(ort_work *work, const void *bytes, size_t size) {
    return memcpy(ort_work_zeroed(work, 1, size), bytes, size);
}

static char *keep_text(ort_work *work, char *text) {
    ort_work_defer(work, free, ort_trap_memory(&work->trap, text));
    return text;
}

char *ort_work_print(ort_work *work, const char *format, ...) {
    char *text;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    return keep_text(work, size < 0 ? NULL : text);
}

void ort_work_say(ort_work *work, const char *format, ...) {
    ort_error text;
    va_list args;
    va_start(args, format);
    vsnprintf(text.message, sizeof text.message, format, args);
    va_end(args);
    if (work->on_message) work->on_message(work->context, text.message);
}

static void *owned(ort_work *work, size_t size, void (*release)(void *)) {
    void *thing = ort_work_zeroed(work, 1, size);
    ort_work_defer(work, release, thing);
    return thing;
}

static void release_buffer(void *buffer) { ort_buffer_free(buffer); }
static void release_strings(void *pool) { ort_strings_free(pool); }
static void release_json(void *json) { json_decref(json); }

ort_buffer *ort_work_buffer(ort_work *work) { return owned(work, sizeof(ort_buffer), release_buffer); }
ort_strings *ort_work_strings(ort_work *work) { return owned(work, sizeof(ort_strings), release_strings); }

json_t *ort_work_json(ort_work *work, json_t *json) {
    ort_work_defer(work, release_json, ort_trap_memory(&work->trap, json));
    return json;
}

json_t *ort_work_parse(ort_work *work, const char *text) {
    json_error_t problem;
    bool ran_out;
    if (!text || !*text) text = "{}";
    json_t *json = ort_json_parse(text, strlen(text), JSON_ALLOW_NUL, &problem, &ran_out);
    if (!json && !ran_out) ort_raise(work, ORTHANT_CORRUPT, "the stored attributes are not JSON: %s", problem.text);
    return ort_work_json(work, json);
}

const char *ort_work_dump(ort_work *work, const json_t *json) {
    return keep_text(work, ort_json_dump(json, JSON_COMPACT | JSON_ENCODE_ANY));
}

void ort_work_set(ort_work *work, json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0) ort_trap_raise(&work->trap, ort_no_memory(work->trap.err));
}

void ort_work_append(ort_work *work, json_t *array, json_t *value) {
    if (json_array_append_new(array, value) != 0) ort_trap_raise(&work->trap, ort_no_memory(work->trap.err));
}

void ort_work_reads(ort_work *work, const ort_inputs *inputs) {
    for (; inputs; inputs = inputs->next)
        if (!ort_inputs_add(&work->inputs, &work->arena, inputs->location))
            ort_trap_raise(&work->trap, ort_no_memory(work->trap.err));
}

void ort_work_reads_dataset(ort_work *work, const ort_dataset *dataset) {
    if (!ort_inputs_add_dataset(&work->inputs, &work->arena, dataset))
        ort_trap_raise(&work->trap, ort_no_memory(work->trap.err));
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_folder(void *path) { nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT); }

const char *ort_work_folder(ort_work *work, const char *prefix) {
    char *path = ort_work_print(work, "%sXXXXXX", prefix);
    if (!mkdtemp(path))
        ort_raise(work, ORTHANT_IO, "cannot make the temporary folder '%sXXXXXX': %s", prefix, ort_cause(errno));
    ort_work_defer(work, remove_folder, path);
    return path;
}
