/* lexer.h: splits a query into Python tokens, one at a time. */
#pragma once

#include "base/limits.h"
#include "base/types.h"
#include "lang/source.h"

typedef enum ort_token_kind {
    ORTHANT_TOKEN_END,
    ORTHANT_TOKEN_NEWLINE,
    ORTHANT_TOKEN_INDENT,
    ORTHANT_TOKEN_DEDENT,
    ORTHANT_TOKEN_WORD, /* a name or a keyword */
    ORTHANT_TOKEN_SYMBOL,
    ORTHANT_TOKEN_INT,
    ORTHANT_TOKEN_FLOAT,
    ORTHANT_TOKEN_STRING,
} ort_token_kind;

typedef struct ort_token {
    ort_token_kind kind;
    const char *at;
    size_t size;
    ort_scalar number;
    const char *body, *body_end; /* a string's text between its quotes, with escapes not yet decoded */
    bool raw, formatted;
} ort_token;

typedef struct ort_indent {
    size_t columns, characters; /* the indent with tabs expanded, and as typed; used to detect mixed tabs and spaces */
} ort_indent;

/* The lexer's state. Set `source`, `arena`, `trap`, `at` and `end`, and leave the rest zero. */
typedef struct ort_lexer {
    const ort_source *source;
    ort_arena *arena;
    ort_trap *trap;
    const char *at, *end;
    bool inside_line; /* whether this line's indentation has been read */
    unsigned bracket_count, indent_count, dedents_due;
    const char *brackets[ORTHANT_MAX_NESTING];
    ort_indent indents[ORTHANT_MAX_NESTING];
} ort_lexer;

ort_token ort_lex(ort_lexer *lexer);

/* Copies one byte of a string literal, or one decoded escape, from `*at` to `*out`, and advances both. */
void ort_lex_character(const ort_lexer *lexer, const char **at, bool raw, char **out);

_Noreturn void ort_lexer_refuse(const ort_lexer *lexer, const char *at, const char *hint, const char *format, ...)
    ORTHANT_PRINTF(4, 5);
