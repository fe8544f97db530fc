#include "compile/evaluation.h"

typedef ort_val (*evaluator)(ort_compiler *c, const ort_syntax *expression);

/* `code` for the items on one side of `test`; NULL if there can be none. */
static ort_val evaluate_where(ort_compiler *c, ort_val test, bool side, const ort_syntax *code, evaluator evaluate) {
    if (ort_is_int(test->node, !side)) {
        ort_run_unreached(c, code);
        return NULL;
    }
    ort_context before = ort_enter_branch(c, test, side, ORTHANT_SKIMS);
    return ort_leave_branch(c, before, evaluate(c, code));
}

static ort_val short_circuit(ort_compiler *c, const ort_syntax *e, evaluator evaluate) {
    bool is_and = e->kind == ORTHANT_SYNTAX_AND;
    ort_val first = evaluate(c, e->a), test = ort_truth(c, first),
            second = evaluate_where(c, test, is_and, e->b, evaluate);
    if (first == test) first = ort_bool_value(c, !is_and); /* a bool that decides is known */
    c->graph.at = e->at;
    return is_and ? ort_choose(c, test, second, first) : ort_choose(c, test, first, second);
}

static ort_val conditional(ort_compiler *c, const ort_syntax *e, evaluator evaluate) {
    ort_val test = ort_test(c, e->a), yes = evaluate_where(c, test, true, e->b, evaluate),
            no = evaluate_where(c, test, false, e->c, evaluate);
    c->graph.at = e->at;
    return ort_choose(c, test, yes, no);
}

ort_val ort_test(ort_compiler *c, const ort_syntax *e) {
    ort_descend(c);
    if (e->kind == ORTHANT_SYNTAX_AND || e->kind == ORTHANT_SYNTAX_OR)
        return ort_ascend(c, short_circuit(c, e, ort_test));
    return ort_ascend(c, e->kind == ORTHANT_SYNTAX_CONDITIONAL ? conditional(c, e, ort_test)
                                                               : ort_truth(c, ort_evaluate(c, e)));
}

static ort_val compare_from(ort_compiler *c, const ort_syntax *chain, size_t link, ort_val left) {
    ort_val right = ort_evaluate(c, chain->items[link]->a);
    c->graph.at = chain->items[link]->at;
    ort_val test = ort_compare(c, chain->items[link]->op, left, right);
    if (link + 1 == chain->count || ort_is_int(test->node, false)) return test;
    ort_descend(c);
    ort_context before = ort_enter_branch(c, test, true, ORTHANT_SKIMS);
    ort_val rest = ort_leave_branch(c, before, compare_from(c, chain, link + 1, right));
    return ort_ascend(c, ort_choose(c, test, rest, ort_bool_value(c, false)));
}

static ort_val *evaluate_items(ort_compiler *c, const ort_syntax *e) {
    ort_val *items = ort_values_make(c, e->count);
    for (size_t i = 0; i < e->count; i++) items[i] = ort_evaluate(c, e->items[i]);
    return items;
}

/* "A_b_c" for A.b.c, unless A is a local. */
static const char *flat_name(ort_compiler *c, const ort_syntax *e, const char **head) {
    if (e->kind == ORTHANT_SYNTAX_NAME) return ort_lookup(c, c->frame, e->text) ? NULL : (*head = e->text);
    const char *base = e->kind == ORTHANT_SYNTAX_ATTRIBUTE ? flat_name(c, e->a, head) : NULL;
    return base ? ort_print(c, "%s_%s", base, e->text) : NULL;
}

static ort_val attribute(ort_compiler *c, const ort_syntax *e) {
    /* Asking for the column itself loads one page of the directory, where HLT alone would load many. */
    const char *head, *flat = flat_name(c, e, &head);
    ort_val column = flat ? ort_read_exact_column(c, flat) : NULL;
    if (column) {
        ort_note_column_read(c, head);
        return column;
    }
    ort_val base = ort_evaluate(c, e->a);
    c->graph.at = e->at;
    return ort_field(c, base, e->text);
}

static ort_val subscript(ort_compiler *c, const ort_syntax *e) {
    ort_val base = ort_evaluate(c, e->a), index = e->b ? ort_evaluate(c, e->b) : NULL,
            end = e->c ? ort_evaluate(c, e->c) : NULL;
    c->graph.at = e->at;
    if (base->untyped) return base;
    if (e->kind == ORTHANT_SYNTAX_INDEX && index) {
        if (base->kind == ORTHANT_VALUE_DICT) return ort_dict_get(c, base, index, NULL);
        if (base->kind == ORTHANT_VALUE_ROW) {
            const char *name = ort_known_text(c, index, "a column's name");
            ort_val column = ort_read_column(c, name);
            return column ? column : ort_unknown_name(c, name);
        }
        if (ort_is_text(index) && (ort_is_record(base) || ort_is_list(base) || base->kind == ORTHANT_VALUE_CELL))
            return ort_field(c, base, ort_known_text(c, index, "a field's name"));
        if (ort_is_sequence(index))
            ort_refuse(c, "select with a comprehension: [j for j in Jet if j.pt > 30]", "an index must be one int");
    }
    if (!ort_is_sequence(base))
        ort_refuse(c, "only a list, a tuple, a dict or `row` takes [...]", "cannot index %s", ort_describe(c, base));
    return e->kind == ORTHANT_SYNTAX_INDEX ? ort_index(c, base, index) : ort_slice(c, base, index, end);
}

ort_val ort_function_value(ort_compiler *c, const ort_syntax *syntax) {
    ort_val *defaults = ort_values_make(c, syntax->count);
    for (size_t i = 0; i < syntax->count; i++)
        defaults[i] = syntax->items[i]->a ? ort_evaluate(c, syntax->items[i]->a) : NULL;
    return ort_value_make(c,
                          &(ort_value){ORTHANT_VALUE_FUNCTION, .items = defaults, .syntax = syntax, .frame = c->frame});
}

/* Element-wise work finds its own way out of loops. Work on whole lists is taken out here. */
static ort_val outside_loops(ort_compiler *c, const ort_syntax *e, evaluator evaluate) {
    ort_node *before = c->here.domain;
    c->here.domain = ort_invariant_domain(c, e);
    ort_val value = evaluate(c, e);
    c->here.domain = before;
    return value;
}

static ort_val operation(ort_compiler *c, const ort_syntax *e) {
    ort_val a = e->op == ORTHANT_LOGICAL_NOT ? ort_test(c, e->a) : ort_evaluate(c, e->a),
            b = e->b ? ort_evaluate(c, e->b) : NULL;
    c->graph.at = e->at;
    return b ? ort_binary(c, e->op, a, b) : ort_unary(c, e->op, a);
}

static ort_val evaluate(ort_compiler *c, const ort_syntax *e) {
    switch (e->kind) {
    case ORTHANT_SYNTAX_LITERAL:
        return e->type == ORTHANT_STR ? ort_text_value(c, e->text, e->size)
                                      : ort_scalar_value(c, ort_constant(&c->graph, e->type, e->number), NULL);
    case ORTHANT_SYNTAX_FSTRING: return ort_format_string(c, e);
    case ORTHANT_SYNTAX_NAME: return ort_read_name(c, e->text);
    case ORTHANT_SYNTAX_TUPLE: return ort_items_value(c, ORTHANT_VALUE_TUPLE, evaluate_items(c, e), e->count);
    case ORTHANT_SYNTAX_LIST: return ort_items_value(c, ORTHANT_VALUE_FIXED, evaluate_items(c, e), e->count);
    case ORTHANT_SYNTAX_DICT: return ort_dict_value(c, e, evaluate_items(c, e));
    case ORTHANT_SYNTAX_COMPREHENSION: return outside_loops(c, e, ort_comprehend);
    case ORTHANT_SYNTAX_UNARY:
    case ORTHANT_SYNTAX_BINARY: return operation(c, e);
    case ORTHANT_SYNTAX_COMPARE: return compare_from(c, e, 0, ort_evaluate(c, e->a));
    case ORTHANT_SYNTAX_AND:
    case ORTHANT_SYNTAX_OR: return short_circuit(c, e, ort_evaluate);
    case ORTHANT_SYNTAX_CONDITIONAL: return conditional(c, e, ort_evaluate);
    case ORTHANT_SYNTAX_ATTRIBUTE: return attribute(c, e);
    case ORTHANT_SYNTAX_INDEX:
    case ORTHANT_SYNTAX_SLICE: return outside_loops(c, e, subscript);
    case ORTHANT_SYNTAX_CALL: return outside_loops(c, e, ort_compile_call);
    case ORTHANT_SYNTAX_LAMBDA: return ort_function_value(c, e);
    default: return ort_none();
    }
}

ort_val ort_evaluate(ort_compiler *c, const ort_syntax *expression) {
    c->graph.at = expression->at;
    ort_descend(c);
    return ort_ascend(c, evaluate(c, expression));
}
