/* syntax.h: the syntax tree of a parsed query. The tree lives in the arena that the parser was given. */
#pragma once

#include "base/types.h"
#include "lang/source.h"

/* The kinds of node. The comment on each shows which members of ort_syntax it uses. */
typedef enum ort_syntax_kind {
    ORTHANT_SYNTAX_NONE,
    ORTHANT_SYNTAX_LITERAL,       /* a constant of `type`, in `number` or in `text` and `size` */
    ORTHANT_SYNTAX_FSTRING,       /* items: literals and placeholders */
    ORTHANT_SYNTAX_PLACEHOLDER,   /* {a:text} in an f-string */
    ORTHANT_SYNTAX_NAME,          /* text */
    ORTHANT_SYNTAX_TUPLE,         /* items */
    ORTHANT_SYNTAX_LIST,          /* items */
    ORTHANT_SYNTAX_DICT,          /* items: key, value, key, ... */
    ORTHANT_SYNTAX_COMPREHENSION, /* [a for ...]; items are its FOR and IF clauses, without bodies */
    ORTHANT_SYNTAX_UNARY,         /* op a */
    ORTHANT_SYNTAX_BINARY,        /* a op b */
    ORTHANT_SYNTAX_COMPARE,       /* a < x < y; each of items is a UNARY with the next operator and operand */
    ORTHANT_SYNTAX_AND,           /* a and b */
    ORTHANT_SYNTAX_OR,            /* a or b */
    ORTHANT_SYNTAX_CONDITIONAL,   /* b if a else c */
    ORTHANT_SYNTAX_ATTRIBUTE,     /* a.text */
    ORTHANT_SYNTAX_INDEX,         /* a[b] */
    ORTHANT_SYNTAX_SLICE,         /* a[b:c]; either bound may be NULL */
    ORTHANT_SYNTAX_CALL,          /* a(items); keywords come last */
    ORTHANT_SYNTAX_KEYWORD,       /* text=a, an argument or parameter; `a` is NULL if there is no default */
    ORTHANT_SYNTAX_LAMBDA,        /* lambda items: a */
    ORTHANT_SYNTAX_BLOCK,         /* items */
    ORTHANT_SYNTAX_EXPRESSION,    /* a, as a statement */
    ORTHANT_SYNTAX_ASSIGN,        /* each of items = a */
    ORTHANT_SYNTAX_IF,            /* if a: b else: c, which may be NULL */
    ORTHANT_SYNTAX_FOR,           /* for a in b: c */
    ORTHANT_SYNTAX_DEF,           /* def text(items): a */
    ORTHANT_SYNTAX_RETURN,        /* return a; `a` may be NULL */
    ORTHANT_SYNTAX_CONTINUE,
} ort_syntax_kind;

/* clang-format off */
typedef enum ort_operator {
    ORTHANT_PLUS, ORTHANT_MINUS, ORTHANT_TIMES, ORTHANT_DIVIDE, ORTHANT_FLOOR_DIVIDE, ORTHANT_MODULO,
    ORTHANT_POWER, ORTHANT_BIT_AND, ORTHANT_BIT_OR, ORTHANT_BIT_XOR, ORTHANT_SHIFT_LEFT, ORTHANT_SHIFT_RIGHT,
    ORTHANT_LESS, ORTHANT_AT_MOST, ORTHANT_GREATER, ORTHANT_AT_LEAST, ORTHANT_EQUAL, ORTHANT_UNEQUAL,
    ORTHANT_IN, ORTHANT_NOT_IN, ORTHANT_IS, ORTHANT_IS_NOT, ORTHANT_INVERT, ORTHANT_LOGICAL_NOT,
    ORTHANT_OPERATOR_COUNT,
} ort_operator;
/* clang-format on */

extern const char *const ort_operator_texts[ORTHANT_OPERATOR_COUNT];

typedef struct ort_syntax ort_syntax;
struct ort_syntax {
    ort_syntax_kind kind;
    ort_operator op;
    ort_type type;
    bool in_brackets;
    unsigned height;
    const char *at;
    const char *text;
    size_t size;
    ort_scalar number;
    const ort_syntax *a, *b, *c;
    const ort_syntax **items;
    size_t count;
};

/* Parses a whole query. Jumps to `trap` on a syntax error, or on Python that the language does not support. */
const ort_syntax *ort_parse_query(const ort_source *source, ort_arena *arena, ort_trap *trap);
/* Parses a setting of the form NAME=LITERAL into an assignment node. Jumps to `trap` on an error. */
const ort_syntax *ort_parse_setting(const ort_source *source, ort_arena *arena, ort_trap *trap);
