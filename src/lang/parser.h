/* parser.h: internals shared by the parsers of statements, expressions and strings. Errors jump to the lexer's trap. */
#pragma once

#include "lang/lexer.h"
#include "lang/syntax.h"

typedef struct ort_parser {
    ort_lexer lexer;
    ort_token token; /* the next token, not yet consumed */
    unsigned nesting;
} ort_parser;

void ort_parser_advance(ort_parser *p);
/* Match the next token to a keyword or symbol: `sees` only tests, `accept` consumes a match, `expect` requires it. */
bool ort_parser_sees(const ort_parser *p, const char *text);
bool ort_parser_accept(ort_parser *p, const char *text);
void ort_parser_expect(ort_parser *p, const char *text, const char *hint);

const char *ort_parser_name(ort_parser *p);
/* Raises a syntax error at the next token. If that is an unsupported Python feature, the message names it. */
_Noreturn void ort_parser_unexpected(const ort_parser *p, const char *wanted, const char *hint);

/* Allocates a syntax node. Any of the children `a`, `b` and `c` may be NULL. */
ort_syntax *ort_parser_node(ort_parser *p, ort_syntax_kind kind, const char *at, const ort_syntax *a,
                            const ort_syntax *b, const ort_syntax *c);
void ort_parser_append(ort_parser *p, ort_syntax *parent, const ort_syntax *item);

ort_syntax *ort_parse_expression(ort_parser *p);
/* Parses one expression, or several separated by commas as a tuple. */
ort_syntax *ort_parse_expressions(ort_parser *p);
/* Parses the "TARGET in" that follows a `for`. */
ort_syntax *ort_parse_loop_target(ort_parser *p);
void ort_parser_check_target(const ort_parser *p, const ort_syntax *target);
/* Parses the parameters of a def or lambda into `function`, up to and including the symbol `closing`. */
void ort_parse_parameters(ort_parser *p, ort_syntax *function, const char *closing);
/* Parses one or more adjacent string literals as one string. */
ort_syntax *ort_parse_strings(ort_parser *p);
