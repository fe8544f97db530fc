/* error.h: the status is for the program, the message for the person. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>

#include "orthant.h"

#define ORTHANT_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* Returns early, so use it only while owning nothing. */
#define ORTHANT_TRY(call) \
    do { \
        ort_status tried = (call); \
        if (tried != ORTHANT_OK) return tried; \
    } while (0)

void ort_error_set(ort_error *err, const char *format, ...) ORTHANT_PRINTF(2, 3);
void ort_error_prefix(ort_error *err, const char *format, ...) ORTHANT_PRINTF(2, 3);

/* As strerror, with the cure for a fault of the environment that has a usual one. */
const char *ort_cause(int number);

/* Macros, so that readers and analysers alike see which status comes back. */
#define ort_fail(err, status, ...) (ort_error_set(err, __VA_ARGS__), (status))
#define ort_wrap(err, status, ...) (ort_error_prefix(err, __VA_ARGS__), (status))
#define ort_no_memory(err) ort_fail(err, ORTHANT_NO_MEMORY, "out of memory")

/* A way out of deep recursion whose memory all belongs to an arena: the compiler and the evaluator.
 * The owner calls setjmp(trap.exit) and reads `status` afterwards. */
typedef struct ort_trap {
    jmp_buf exit;
    ort_status status;
    ort_error *err;
} ort_trap;

_Noreturn void ort_trap_raise(ort_trap *trap, ort_status status);

static inline void ort_trap_check(ort_trap *trap, ort_status status) {
    if (status != ORTHANT_OK) ort_trap_raise(trap, status);
}

/* Passes on an allocation's result, unless it is NULL. */
static inline void *ort_trap_memory(ort_trap *trap, void *memory) {
    if (!memory) ort_trap_raise(trap, ort_no_memory(trap->err));
    return memory;
}
