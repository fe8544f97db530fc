#include <string.h>

#include "lang/parser.h"

static void parse_statement(ort_parser *p, ort_syntax *block);

static ort_syntax *wrap(ort_parser *p, ort_syntax_kind kind, const char *at, const ort_syntax *a) {
    return ort_parser_node(p, kind, at, a, NULL, NULL);
}

static bool at_line_end(const ort_parser *p) { return p->token.kind == ORTHANT_TOKEN_NEWLINE; }

/* `a += b` is `a = a + b`: there is nothing to change in place. */
static ort_syntax *parse_update(ort_parser *p, const ort_syntax *target) {
    for (ort_operator op = ORTHANT_PLUS; op <= ORTHANT_SHIFT_RIGHT; op++) {
        const char *at = p->token.at;
        char symbol[4];
        snprintf(symbol, sizeof symbol, "%s=", ort_operator_texts[op]);
        if (!ort_parser_accept(p, symbol)) continue;
        ort_parser_check_target(p, target);
        ort_syntax *value = ort_parser_node(p, ORTHANT_SYNTAX_BINARY, at, target, ort_parse_expressions(p), NULL);
        value->op = op;
        ort_syntax *assignment = wrap(p, ORTHANT_SYNTAX_ASSIGN, at, value);
        ort_parser_append(p, assignment, target);
        return assignment;
    }
    return NULL;
}

static ort_syntax *parse_assignment_or_call(ort_parser *p) {
    const char *at = p->token.at;
    ort_syntax *last = ort_parse_expressions(p), *update = parse_update(p, last), targets = {.at = at};
    if (update) return update;
    if (last->kind == ORTHANT_SYNTAX_NAME && strcmp(last->text, "match") == 0 && p->token.kind == ORTHANT_TOKEN_WORD)
        ort_lexer_refuse(&p->lexer, at, "use if and elif", "'match' is not supported");
    if (last->kind == ORTHANT_SYNTAX_NAME && ort_parser_accept(p, ":"))
        ort_parse_expression(p); /* annotations mean nothing */
    for (; ort_parser_accept(p, "="); last = ort_parse_expressions(p)) {
        ort_parser_check_target(p, last);
        ort_parser_append(p, &targets, last);
    }
    ort_syntax *statement = wrap(p, targets.count ? ORTHANT_SYNTAX_ASSIGN : ORTHANT_SYNTAX_EXPRESSION, at, last);
    for (size_t i = 0; i < targets.count; i++) ort_parser_append(p, statement, targets.items[i]);
    return statement;
}

static void parse_line(ort_parser *p, ort_syntax *block) {
    do {
        const char *at = p->token.at;
        if (ort_parser_accept(p, "pass")) continue;
        if (ort_parser_accept(p, "continue")) ort_parser_append(p, block, wrap(p, ORTHANT_SYNTAX_CONTINUE, at, NULL));
        else if (!ort_parser_accept(p, "return")) ort_parser_append(p, block, parse_assignment_or_call(p));
        else
            ort_parser_append(p, block,
                              wrap(p, ORTHANT_SYNTAX_RETURN, at,
                                   at_line_end(p) || ort_parser_sees(p, ";") ? NULL : ort_parse_expressions(p)));
    } while (ort_parser_accept(p, ";") && !at_line_end(p));
    if (!at_line_end(p)) ort_parser_unexpected(p, "the end of the line", "is an operator missing before this?");
    ort_parser_advance(p);
}

static ort_syntax *parse_body(ort_parser *p) {
    ort_parser_expect(p, ":", "if, else, for and def end in ':'");
    ort_syntax *block = wrap(p, ORTHANT_SYNTAX_BLOCK, p->token.at, NULL);
    if (!at_line_end(p)) {
        parse_line(p, block);
        return block;
    }
    ort_parser_advance(p);
    if (p->token.kind != ORTHANT_TOKEN_INDENT)
        ort_parser_unexpected(p, "an indented block", "indent the lines that belong under the ':'");
    for (ort_parser_advance(p); p->token.kind != ORTHANT_TOKEN_DEDENT;) parse_statement(p, block);
    ort_parser_advance(p);
    return block;
}

/* Reads the whole chain before it nests the branches, so a long one needs no deep recursion. */
static const ort_syntax *parse_if(ort_parser *p, const char *at) {
    ort_syntax parts = {.at = at};
    do {
        ort_parser_append(p, &parts, ort_parse_expression(p));
        ort_parser_append(p, &parts, parse_body(p));
    } while (ort_parser_accept(p, "elif"));
    const ort_syntax *rest = ort_parser_accept(p, "else") ? parse_body(p) : NULL;
    for (size_t i = parts.count; i; i -= 2) {
        ort_syntax *branch =
            ort_parser_node(p, ORTHANT_SYNTAX_IF, parts.items[i - 2]->at, parts.items[i - 2], parts.items[i - 1], NULL);
        /* An `elif` adds no height. The compiler's own limit on depth bounds the chain. */
        branch->c = rest;
        if (rest) branch->height = ORTHANT_MAX(branch->height, rest->height);
        rest = branch;
    }
    return rest;
}

static const ort_syntax *parse_for(ort_parser *p, const char *at) {
    const ort_syntax *target = ort_parse_loop_target(p), *list = ort_parse_expressions(p), *body = parse_body(p);
    if (ort_parser_sees(p, "else"))
        ort_lexer_refuse(&p->lexer, p->token.at, "line it up with its `if`", "'else' after 'for' is not supported");
    return ort_parser_node(p, ORTHANT_SYNTAX_FOR, at, target, list, body);
}

static const ort_syntax *parse_def(ort_parser *p) {
    ort_syntax head = {.kind = ORTHANT_SYNTAX_DEF, .at = p->token.at};
    const char *name = ort_parser_name(p);
    ort_parser_expect(p, "(", "write def name(a, b):");
    ort_parse_parameters(p, &head, ")");
    if (ort_parser_accept(p, "->")) ort_parse_expression(p);
    ort_syntax *function = wrap(p, head.kind, head.at, parse_body(p));
    for (size_t i = 0; i < head.count; i++) ort_parser_append(p, function, head.items[i]);
    function->text = name;
    return function;
}

static void parse_statement(ort_parser *p, ort_syntax *block) {
    const char *at = p->token.at;
    if (ort_parser_accept(p, "if")) ort_parser_append(p, block, parse_if(p, at));
    else if (ort_parser_accept(p, "for")) ort_parser_append(p, block, parse_for(p, at));
    else if (ort_parser_accept(p, "def")) ort_parser_append(p, block, parse_def(p));
    else if (ort_parser_sees(p, "else") || ort_parser_sees(p, "elif"))
        ort_parser_unexpected(p, "a statement", "line it up with its `if`");
    else parse_line(p, block);
}

const ort_syntax *ort_parse_query(const ort_source *source, ort_arena *arena, ort_trap *trap) {
    ort_parser p = {.lexer = {source, arena, trap, source->text, source->text + strlen(source->text)}};
    ort_syntax *block = wrap(&p, ORTHANT_SYNTAX_BLOCK, source->text, NULL);
    for (ort_parser_advance(&p); p.token.kind != ORTHANT_TOKEN_END;) parse_statement(&p, block);
    return block;
}

static bool is_literal(const ort_syntax *node) {
    if (node->kind == ORTHANT_SYNTAX_UNARY) return node->op <= ORTHANT_MINUS && is_literal(node->a);
    if (node->kind == ORTHANT_SYNTAX_NAME) return strcmp(node->text, "inf") == 0 || strcmp(node->text, "nan") == 0;
    for (size_t i = 0; i < node->count; i++)
        if (!is_literal(node->items[i])) return false;
    return node->kind <= ORTHANT_SYNTAX_FSTRING ||
           (node->kind >= ORTHANT_SYNTAX_TUPLE && node->kind <= ORTHANT_SYNTAX_DICT);
}

const ort_syntax *ort_parse_setting(const ort_source *source, ort_arena *arena, ort_trap *trap) {
    const ort_syntax *block = ort_parse_query(source, arena, trap), *only = block->count == 1 ? block->items[0] : block;
    if (only->kind == ORTHANT_SYNTAX_ASSIGN && only->items[0]->kind == ORTHANT_SYNTAX_NAME && is_literal(only->a))
        return only;
    ort_source_report(source, only->a ? only->a->at : only->at, "expected NAME=LITERAL",
                      "text needs quotes that reach Orthant: --set \"sample='ttbar'\"", trap->err);
    ort_trap_raise(trap, ORTHANT_INVALID);
}
