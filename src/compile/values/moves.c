/* Whole values between domains, and choices between whole values. */
#include "compile/values.h"

static ort_node *carry_node(ort_compiler *c, ort_node *x, ort_move move) {
    if (!x) return NULL;
    return move.positions ? ort_gather(&c->graph, x, move.positions) : ort_widen(&c->graph, x, move.outer);
}

ort_val ort_carry(ort_compiler *c, ort_val v, ort_move move) {
    if (!v || v->kind == ORTHANT_VALUE_NONE || v->kind == ORTHANT_VALUE_ROW || v->kind == ORTHANT_VALUE_FUNCTION ||
        ort_is_known(v))
        return v;
    if (v->kind >= ORTHANT_VALUE_LAPSED) return v;
    /* A record's own fault is part of each field, but a test of its truth needs it too. */
    if (ort_is_record(v))
        return ort_value_make(
            c, &(ort_value){ORTHANT_VALUE_MOVED, carry_node(c, v->fault, move), .inner = v, .move = move});
    ort_descend(c);
    ort_value moved = *v;
    moved.fault = carry_node(c, v->fault, move);
    moved.node = carry_node(c, v->node, move);
    moved.start = carry_node(c, v->start, move);
    moved.middle = carry_node(c, v->middle, move);
    if (moved.node != v->node) moved.origin = NULL;
    if (v->kind == ORTHANT_VALUE_JOINED) {
        moved.inner = ort_carry(c, v->inner, move);
        moved.other = ort_carry(c, v->other, move);
    }
    if (v->kind == ORTHANT_VALUE_SPAN && (moved.node != v->node || moved.start != v->start))
        moved.domain = NULL, moved.name = NULL;
    if (v->count) moved.items = ort_values_make(c, v->count);
    for (size_t i = 0; i < v->count; i++) moved.items[i] = ort_carry(c, v->items[i], move);
    return ort_ascend(c, ort_value_make(c, &moved));
}

/* A list that is empty where `keep` is false. */
static ort_val restrict_list(ort_compiler *c, ort_val list, ort_node *keep) {
    if (list->kind == ORTHANT_VALUE_FIXED && !list->count) return ort_items_value(c, ORTHANT_VALUE_FIXED, NULL, 0);
    ort_value part = *ort_spanned(c, list);
    part.node = MAP(c, ORTHANT_SELECT, keep, part.node, INT(c, 0));
    part.fault = part.domain = NULL;
    part.name = NULL;
    return ort_value_make(c, &part);
}

static bool same_keys(ort_val a, ort_val b) {
    for (size_t i = 0; a->kind == ORTHANT_VALUE_DICT && i < a->count; i += 2)
        if (a->items[i]->node != b->items[i]->node) return false;
    return true;
}

static bool same_shape(ort_val a, ort_val b) {
    return a->kind == b->kind && a->kind >= ORTHANT_VALUE_VECTOR && a->kind <= ORTHANT_VALUE_FIXED &&
           a->count == b->count && same_keys(a, b);
}

static ort_val choose_clean(ort_compiler *c, ort_val test, ort_val yes, ort_val no) {
    if (yes->untyped || no->untyped) {
        ort_value other = *(yes->untyped ? no : yes);
        other.fault = NULL;
        return ort_value_make(c, &other);
    }
    ort_val scalar = ort_choose_scalar(c, test->node, yes, no);
    if (scalar) return scalar;
    if (same_shape(yes, no)) {
        ort_val *items = ort_values_make(c, yes->count);
        for (size_t i = 0; i < yes->count; i++) items[i] = ort_choose(c, test, yes->items[i], no->items[i]);
        return ort_items_value(c, yes->kind, items, yes->count);
    }
    if (ort_is_list(yes) && ort_is_list(no))
        return ort_join(c, restrict_list(c, yes, test->node), restrict_list(c, no, MAP(c, ORTHANT_NOT, test->node)));
    if (ort_is_record(yes) && ort_is_record(no)) {
        ort_val *items = ort_values_make(c, 1);
        items[0] = test;
        return ort_value_make(
            c, &(ort_value){ORTHANT_VALUE_CHOICE, .domain = c->here.domain, .inner = yes, .other = no, .items = items});
    }
    if (yes->kind == ORTHANT_VALUE_NONE && no->kind == ORTHANT_VALUE_NONE) return ort_none();
    const char *hint = yes->kind == ORTHANT_VALUE_NONE || no->kind == ORTHANT_VALUE_NONE
                           ? "use nan for a missing number, and an `if` or a list for a missing record"
                           : "give both the same type, and tuples the same length";
    ort_refuse(c, hint, "this is %s in some rows or items and %s in others", ort_describe(c, yes), ort_describe(c, no));
}

ort_val ort_choose(ort_compiler *c, ort_val test, ort_val yes, ort_val no) {
    if (yes == no || ort_is_constant(test->node))
        return ort_taint(c, yes == no || test->node->value.i ? yes : no, test->fault);
    ort_descend(c);
    ort_val chosen = choose_clean(c, test->fault ? ort_scalar_value(c, test->node, NULL) : test, yes, no);
    ort_node *fault = NULL;
    if (yes->fault || no->fault)
        fault =
            MAP(c, ORTHANT_SELECT, test->node, yes->fault ? yes->fault : INT(c, 0), no->fault ? no->fault : INT(c, 0));
    return ort_ascend(c, ort_taint(c, chosen, ort_first_fault(c, test->fault, fault)));
}

static ort_val pick_between(ort_compiler *c, ort_val *items, size_t first, size_t end, ort_node *index) {
    if (end - first == 1) return items[first];
    size_t middle = (first + end) / 2;
    ort_val low = ort_scalar_value(c, MAP(c, ORTHANT_ILT, index, INT(c, (int64_t)middle)), NULL);
    return ort_choose(c, low, pick_between(c, items, first, middle, index), pick_between(c, items, middle, end, index));
}

ort_val ort_pick(ort_compiler *c, ort_val *items, size_t count, ort_node *index) {
    if (ort_is_constant(index)) return items[(uint64_t)index->value.i < count ? index->value.i : 0];
    ort_type type = ORTHANT_BOOL;
    bool alike = count > 2;
    for (size_t i = 0; i < count; i++) {
        if (ort_is_scalar(items[i]) && !items[i]->untyped) type = ORTHANT_MAX(type, items[i]->node->type);
        alike = alike && same_shape(items[0], items[i]) && !items[i]->fault;
    }
    if (alike) { /* a table of tables: one look-up for each column */
        ort_val *picked = ort_values_make(c, items[0]->count), *column = ort_values_make(c, count);
        ort_descend(c);
        for (size_t j = 0; j < items[0]->count; j++) {
            for (size_t i = 0; i < count; i++) column[i] = items[i]->items[j];
            picked[j] =
                items[0]->kind == ORTHANT_VALUE_DICT && j % 2 == 0 ? column[0] : ort_pick(c, column, count, index);
        }
        return ort_ascend(c, ort_items_value(c, items[0]->kind, picked, items[0]->count));
    }
    ort_node *table = count > 2 ? ort_table_of(c, items, count, type) : NULL;
    if (!table) return pick_between(c, items, 0, count, index);
    ort_node *found =
        ort_look_up_as(&c->graph, c->here.domain, index, table, type == ORTHANT_BOOL ? ORTHANT_INT : type);
    return ort_one_of(c, type == ORTHANT_BOOL ? MAP(c, ORTHANT_INE, found, INT(c, 0)) : found, NULL, items, count);
}

static void add_guard(ort_compiler *c, ort_node *fault) {
    if (!fault) return;
    ort_guard *guard = ort_graph_allocate(&c->graph, sizeof *guard);
    *guard = (ort_guard){fault, c->here.domain, c->here.guards};
    c->here.guards = guard;
}

ort_context ort_enter_branch(ort_compiler *c, ort_val test, bool side, ort_reach reach) {
    ort_context before = c->here;
    add_guard(c, test->fault);
    c->here.domain = ort_filter(&c->graph, c->here.domain, side ? test->node : MAP(c, ORTHANT_NOT, test->node), reach);
    return before;
}

ort_val ort_leave_branch(ort_compiler *c, ort_context before, ort_val result) {
    c->here = before;
    return ort_carry(c, result, (ort_move){.outer = before.domain});
}

ort_context ort_enter_loop(ort_compiler *c, ort_val dense) {
    ort_context before = c->here;
    ort_loop *loop = ort_graph_allocate(&c->graph, sizeof *loop);
    *loop = (ort_loop){++c->serial, dense->pool, before.domain, before.loops};
    add_guard(c, dense->fault);
    c->here.loops = loop;
    c->here.domain = dense->pool;
    return before;
}
