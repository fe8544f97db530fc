#include "lang/parser.h"

#include <string.h>

enum { MAX_HEIGHT = 10 * ORTHANT_MAX_NESTING };

const char *const ort_operator_texts[ORTHANT_OPERATOR_COUNT] = {
    "+", "-",  "*", "/",  "//", "%",  "**", "&",      "|",  "^",      "<<", ">>",
    "<", "<=", ">", ">=", "==", "!=", "in", "not in", "is", "is not", "~",  "not"};

static const char *const keywords[] = {"False", "None", "True", "and", "as",     "continue", "def", "elif", "else",
                                       "for",   "if",   "in",   "is",  "lambda", "not",      "or",  "pass", "return"};

static const char no_exceptions[] = "guard the value with an `if`; a row that goes wrong fails the query by itself";
static const char only_loop_body[] = "a query has assignments, if, for, def and calls of results";

static const struct {
    const char *text, *hint;
} left_out[] = {
    {"while", "loop with `for` over a collection or a range"},
    {"break", "use any(), or take the first item of a comprehension"},
    {"import", "sqrt, cos, pi and the like need no import"},
    {"from", "sqrt, cos, pi and the like need no import"},
    {"class", "replace(record, name=...) adds fields to a record"},
    {"try", no_exceptions},
    {"except", no_exceptions},
    {"finally", no_exceptions},
    {"raise", no_exceptions},
    {"assert", "count the rows that break the rule: if not ...: count(\"bad\")"},
    {"global", "return the value instead"},
    {"nonlocal", "return the value instead"},
    {"yield", "return a list comprehension"},
    {"del", only_loop_body},
    {"with", only_loop_body},
    {"async", only_loop_body},
    {"await", only_loop_body},
    {":=", "assign on a line of its own"},
    {"@", only_loop_body},
};

void ort_parser_advance(ort_parser *p) { p->token = ort_lex(&p->lexer); }

bool ort_parser_sees(const ort_parser *p, const char *text) {
    return (p->token.kind == ORTHANT_TOKEN_WORD || p->token.kind == ORTHANT_TOKEN_SYMBOL) && *p->token.at == *text &&
           strlen(text) == p->token.size && memcmp(p->token.at, text, p->token.size) == 0;
}

bool ort_parser_accept(ort_parser *p, const char *text) {
    if (!ort_parser_sees(p, text)) return false;
    ort_parser_advance(p);
    return true;
}

void ort_parser_expect(ort_parser *p, const char *text, const char *hint) {
    if (ort_parser_accept(p, text)) return;
    char wanted[16];
    snprintf(wanted, sizeof wanted, "'%s'", text);
    ort_parser_unexpected(p, wanted, ort_parser_sees(p, "=") ? "equality is written ==" : hint);
}

static void refuse_if_left_out(const ort_parser *p) {
    for (size_t i = 0; i < ORTHANT_COUNT(left_out); i++)
        if (ort_parser_sees(p, left_out[i].text))
            ort_lexer_refuse(&p->lexer, p->token.at, left_out[i].hint, "'%s' is not supported", left_out[i].text);
}

void ort_parser_unexpected(const ort_parser *p, const char *wanted, const char *hint) {
    static const char *const unseen[] = {"the end of the query", "the end of the line", "an indented line",
                                         "the end of the block"};
    refuse_if_left_out(p);
    if (p->token.kind == ORTHANT_TOKEN_INDENT) hint = "indent only after a line that ends in ':'";
    if (p->token.kind < ORTHANT_COUNT(unseen))
        ort_lexer_refuse(&p->lexer, p->token.at, hint, "expected %s, found %s", wanted, unseen[p->token.kind]);
    ort_lexer_refuse(&p->lexer, p->token.at, hint, "expected %s, found '%.*s'", wanted,
                     (int)ORTHANT_MIN(p->token.size, 60), p->token.at);
}

const char *ort_parser_name(ort_parser *p) {
    refuse_if_left_out(p);
    bool reserved = false;
    for (size_t i = 0; i < ORTHANT_COUNT(keywords); i++) reserved |= ort_parser_sees(p, keywords[i]);
    if (reserved || p->token.kind != ORTHANT_TOKEN_WORD)
        ort_parser_unexpected(p, "a name or a value", "something is missing before this");
    const char *name = ort_trap_memory(p->lexer.trap, ort_arena_text(p->lexer.arena, p->token.at, p->token.size));
    ort_parser_advance(p);
    return name;
}

static void adopt(const ort_parser *p, ort_syntax *parent, const ort_syntax *child) {
    if (!child || child->height < parent->height) return;
    if ((parent->height = child->height + 1) > MAX_HEIGHT)
        ort_lexer_refuse(&p->lexer, parent->at, "split it over several names",
                         "this chain of operators is past the limit of %d", MAX_HEIGHT);
}

ort_syntax *ort_parser_node(ort_parser *p, ort_syntax_kind kind, const char *at, const ort_syntax *a,
                            const ort_syntax *b, const ort_syntax *c) {
    ort_syntax *node = ort_trap_memory(p->lexer.trap, ort_arena_zeroed(p->lexer.arena, sizeof *node));
    *node = (ort_syntax){.kind = kind, .at = at, .a = a, .b = b, .c = c};
    adopt(p, node, a);
    adopt(p, node, b);
    adopt(p, node, c);
    return node;
}

void ort_parser_append(ort_parser *p, ort_syntax *parent, const ort_syntax *item) {
    size_t count = parent->count++;
    if ((count & (count - 1)) == 0) { /* full at each power of two */
        const ort_syntax **items =
            ort_trap_memory(p->lexer.trap, ort_arena_zeroed(p->lexer.arena, (count ? 2 * count : 1) * sizeof(void *)));
        if (count) memcpy(items, parent->items, count * sizeof(void *));
        parent->items = items;
    }
    parent->items[count] = item;
    adopt(p, parent, item);
}

void ort_parser_check_target(const ort_parser *p, const ort_syntax *target) {
    if (target->kind == ORTHANT_SYNTAX_TUPLE || target->kind == ORTHANT_SYNTAX_LIST) {
        for (size_t i = 0; i < target->count; i++) ort_parser_check_target(p, target->items[i]);
    } else if (target->kind == ORTHANT_SYNTAX_ATTRIBUTE) {
        ort_lexer_refuse(&p->lexer, target->at, "make a changed copy: r = replace(r, pt=...)",
                         "mutation is not supported: a field cannot be assigned");
    } else if (target->kind == ORTHANT_SYNTAX_INDEX || target->kind == ORTHANT_SYNTAX_SLICE) {
        ort_lexer_refuse(&p->lexer, target->at, "build a new list with a comprehension",
                         "mutation is not supported: an item cannot be assigned");
    } else if (target->kind != ORTHANT_SYNTAX_NAME) {
        ort_lexer_refuse(&p->lexer, target->at,
                         "equality is written ==", "only a name or a tuple of names can be assigned");
    }
}
