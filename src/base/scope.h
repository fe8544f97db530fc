/* scope.h: the scope of one operation. It owns what the operation makes, and releases it in reverse order at the end,
 * so a failure anywhere simply raises: it jumps back to ort_scope_run, which returns its status.
 *
 * Every function that takes an ort_scope may raise. So none may be called from another thread, nor from a callback
 * whose caller owns something: those return a status. */
#pragma once

#include <jansson.h>

#include "base/strings.h"

struct ort_inputs;

/* Set `threads`, `on_message` and `context`, and leave the rest zero. */
typedef struct ort_scope {
    int threads;
    void (*on_message)(void *context, const char *message); /* may be NULL */
    void *context;
    const char *writing; /* the file that a failure is to name, or NULL */
    ort_trap trap;
    ort_arena arena;
    struct ort_cleanup *cleanups;
    const struct ort_inputs *inputs; /* what the operation reads, which no output may replace: dataset/inputs.h */
} ort_scope;

ORTHANT_MUST_USE ort_status ort_scope_run(ort_scope *scope, void (*task)(ort_scope *, const void *context),
                                          const void *context, ort_error *err);

/* ort_scope_run in parts, for a scope that outlasts one call: a step releases nothing, and ort_scope_end all. */
ORTHANT_MUST_USE ort_status ort_scope_step(ort_scope *scope, void (*task)(ort_scope *, const void *context),
                                           const void *context, ort_error *err);
void ort_scope_end(ort_scope *scope);

#define ORTHANT_DO(scope, call) ort_trap_check(&(scope)->trap, call)
#define ort_raise(scope, status, ...) ort_trap_raise(&(scope)->trap, ort_fail((scope)->trap.err, status, __VA_ARGS__))

static inline ort_error *ort_scope_error(const ort_scope *scope) { return scope->trap.err; }

/* Calls `release` when the scope ends. `thing` must not lie on the stack. */
void ort_scope_defer(ort_scope *scope, void (*release)(void *thing), void *thing);
void ort_scope_say(ort_scope *scope, const char *format, ...) ORTHANT_PRINTF(2, 3);

void *ort_scope_zeroed(ort_scope *scope, size_t count, size_t size);
void *ort_scope_copy(ort_scope *scope, const void *bytes, size_t size);
char *ort_scope_print(ort_scope *scope, const char *format, ...) ORTHANT_PRINTF(2, 3);
ort_buffer *ort_scope_buffer(ort_scope *scope);
ort_strings *ort_scope_strings(ort_scope *scope);

/* Takes a new reference, which is NULL without memory. */
json_t *ort_scope_json(ort_scope *scope, json_t *json);
/* Parses stored attributes. Gives an empty object for NULL or "". */
json_t *ort_scope_parse(ort_scope *scope, const char *text);
const char *ort_scope_dump(ort_scope *scope, const json_t *json);
/* Takes the reference to `value`. */
void ort_scope_set(ort_scope *scope, json_t *object, const char *key, json_t *value);
void ort_scope_append(ort_scope *scope, json_t *array, json_t *value);

/* A new, empty folder whose path starts with `prefix`. It goes at the end, with all that it holds. */
const char *ort_scope_folder(ort_scope *scope, const char *prefix);
