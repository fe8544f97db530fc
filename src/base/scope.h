/* scope.h: the scope of one operation. It owns what the operation makes, and releases it in reverse order at the end,
 * so a failure anywhere simply raises.
 *
 * Every function that takes an ort_work may raise. So none may be called from another thread, nor from a callback
 * whose caller owns something: those return a status. */
#pragma once

#include <jansson.h>

#include "base/strings.h"

struct ort_inputs;

/* Set the first three and leave the rest zero. */
typedef struct ort_work {
    int threads;
    void (*on_message)(void *context, const char *message); /* may be NULL */
    void *context;
    const char *writing; /* the file that a failure is to name, or NULL */
    ort_trap trap;
    ort_arena arena;
    struct ort_cleanup *cleanups;
    const struct ort_inputs *inputs; /* which no output may replace */
} ort_work;

ORTHANT_MUST_USE ort_status ort_work_run(ort_work *work, void (*task)(ort_work *, const void *context),
                                         const void *context, ort_error *err);

/* The same in parts, for a work that outlasts one call. */
ORTHANT_MUST_USE ort_status ort_work_step(ort_work *work, void (*task)(ort_work *, const void *context),
                                          const void *context, ort_error *err);
void ort_work_end(ort_work *work);

#define ORTHANT_DO(work, call) ort_trap_check(&(work)->trap, call)
#define ort_raise(work, status, ...) ort_trap_raise(&(work)->trap, ort_fail((work)->trap.err, status, __VA_ARGS__))

static inline ort_error *ort_work_error(const ort_work *work) { return work->trap.err; }

/* `thing` must not lie on the stack. */
void ort_work_defer(ort_work *work, void (*release)(void *thing), void *thing);
void ort_work_say(ort_work *work, const char *format, ...) ORTHANT_PRINTF(2, 3);

void *ort_work_zeroed(ort_work *work, size_t count, size_t size);
void *ort_work_copy(ort_work *work, const void *bytes, size_t size);
char *ort_work_print(ort_work *work, const char *format, ...) ORTHANT_PRINTF(2, 3);
ort_buffer *ort_work_buffer(ort_work *work);
ort_strings *ort_work_strings(ort_work *work);

/* Takes a new reference, which is NULL without memory. */
json_t *ort_work_json(ort_work *work, json_t *json);
/* An empty object for NULL or "". */
json_t *ort_work_parse(ort_work *work, const char *text);
const char *ort_work_dump(ort_work *work, const json_t *json);
/* Takes the reference to `value`. */
void ort_work_set(ort_work *work, json_t *object, const char *key, json_t *value);
void ort_work_append(ort_work *work, json_t *array, json_t *value);

/* Both add to the work's inputs. */
void ort_work_reads(ort_work *work, const struct ort_inputs *inputs);
void ort_work_reads_dataset(ort_work *work, const ort_dataset *dataset);

/* A new, empty folder whose path starts with `prefix`. It goes at the end, with all that it holds. */
const char *ort_work_folder(ort_work *work, const char *prefix);
