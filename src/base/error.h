/* error.h: error handling. A function that fails returns a status code and writes a message for the user in `err`. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>

#include "orthant.h"

#define ORTHANT_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* Returns from the enclosing function if `call` fails. Use it only when there is nothing to clean up. */
#define ORTHANT_TRY(call) \
    do { \
        ort_status tried = (call); \
        if (tried != ORTHANT_OK) return tried; \
    } while (0)

void ort_error_set(ort_error *err, const char *format, ...) ORTHANT_PRINTF(2, 3);
void ort_error_prefix(ort_error *err, const char *format, ...) ORTHANT_PRINTF(2, 3);

/* Like strerror, but adds advice for EACCES, EMFILE and ENOMEM. */
const char *ort_cause(int number);

/* ort_fail sets the message and ort_wrap prefixes it. They are macros so that static analysers see the status. */
#define ort_fail(err, status, ...) (ort_error_set(err, __VA_ARGS__), (status))
#define ort_wrap(err, status, ...) (ort_error_prefix(err, __VA_ARGS__), (status))
#define ort_no_memory(err) ort_fail(err, ORTHANT_NO_MEMORY, "out of memory")

/* Error exit by longjmp, for deeply recursive code whose memory all belongs to an arena, such as the compiler. The
 * owner calls setjmp(trap.exit), and reads `status` after a jump. */
typedef struct ort_trap {
    jmp_buf exit;
    ort_status status;
    ort_error *err;
} ort_trap;

_Noreturn void ort_trap_raise(ort_trap *trap, ort_status status);

static inline void ort_trap_check(ort_trap *trap, ort_status status) {
    if (status != ORTHANT_OK) ort_trap_raise(trap, status);
}

/* Returns `memory`, the result of an allocation. If that is NULL, jumps to the trap with an out-of-memory error. */
static inline void *ort_trap_memory(ort_trap *trap, void *memory) {
    if (!memory) ort_trap_raise(trap, ort_no_memory(trap->err));
    return memory;
}
