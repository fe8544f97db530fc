/* source.h: a query's text, and error messages that point into it. Each `at` is a pointer into that text. */
#pragma once

#include "base/arena.h"

typedef struct ort_source {
    const char *name; /* what error messages call the query, such as its file name; may be NULL */
    const char *text;
} ort_source;

/* Copies `text` into the arena, dropping a byte-order mark and turning line ends into "\n". Jumps to `trap` with an
 * error if the text is too long or is not UTF-8. */
ort_source ort_source_make(const char *name, const char *text, ort_arena *arena, ort_trap *trap);

size_t ort_source_line(const ort_source *source, const char *at);

/* Sets `err` to the line and column of `at`, the message, the source line with a caret, and the hint (may be NULL). */
void ort_source_report(const ort_source *source, const char *at, const char *message, const char *hint, ort_error *err);

_Noreturn void ort_source_refuse(const ort_source *source, ort_trap *trap, const char *at, const char *hint,
                                 const char *format, va_list args) ORTHANT_PRINTF(5, 0);
