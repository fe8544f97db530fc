/* Lists: their layout, and joining, indexing and slicing them. */
#include "compile/values.h"

ort_val ort_sequence(ort_compiler *c, ort_val v) {
    if (ort_is_sequence(v)) return v;
    if (v->untyped) return ort_taint(c, ort_items_value(c, ORTHANT_VALUE_FIXED, NULL, 0), v->fault);
    if (v->kind != ORTHANT_VALUE_DICT)
        ort_refuse(c, "a collection such as Jet, a comprehension, a tuple or a range will do",
                   "expected a list, found %s", ort_describe(c, v));
    ort_val *keys = ort_values_make(c, v->count / 2);
    for (size_t i = 0; i < v->count / 2; i++) keys[i] = v->items[2 * i];
    return ort_taint(c, ort_items_value(c, ORTHANT_VALUE_FIXED, keys, v->count / 2), v->fault);
}

ort_val ort_list_over(ort_compiler *c, ort_node *pool, ort_val element, ort_node *fault) {
    ort_node *home = c->here.domain;
    return ort_value_make(c, &(ort_value){ORTHANT_VALUE_SPAN, fault, ort_counts(&c->graph, pool, home),
                                          ort_starts(&c->graph, pool, home), pool, home, element});
}

ort_node *ort_rank(ort_compiler *c, ort_node *expansion) {
    return ORTHANT_APPLY(&c->graph, expansion, ORTHANT_INDEX_TO_INT,
                         ort_span(&c->graph, expansion, INT(c, 0), NULL, ORTHANT_PICKS));
}

ort_val ort_items_along(ort_compiler *c, ort_val span, ort_node *expansion, ort_reach reach) {
    if (span->pool == expansion && span->domain == expansion->domain) return span->inner;
    return ort_carry(c, span->inner,
                     (ort_move){.positions = ort_span(&c->graph, expansion, span->start, span->pool, reach)});
}

/* The deepest domain that the list's place and length depend on. */
static ort_node *own_domain(ort_compiler *c, ort_val list) {
    ort_node *domain = ort_deeper(c->graph.rows, list->node->domain);
    ort_graph_spend(&c->graph, 1);
    if (list->kind == ORTHANT_VALUE_SPAN) return ort_deeper(domain, list->start->domain);
    return ort_deeper(domain, ort_deeper(own_domain(c, list->inner), own_domain(c, list->other)));
}

static ort_val lay_out_unrolled(ort_compiler *c, ort_val list) {
    ort_node *home = c->here.domain, *pool = c->here.domain = ort_expand(&c->graph, home, ort_length(c, list));
    ort_val element = list->count
                          ? ort_pick(c, list->items, list->count, ort_rank(c, pool))
                          : ort_value_make(c, &(ort_value){ORTHANT_VALUE_SCALAR, .node = INT(c, 0), .untyped = true});
    c->here.domain = home;
    return ort_list_over(c, pool, element, list->fault);
}

static ort_val lay_out_joined(ort_compiler *c, ort_val list) {
    ort_value first = *ort_spanned(c, list->inner), second = *ort_spanned(c, list->other);
    ort_node *home = c->here.domain, *pool = ort_expand(&c->graph, home, list->node);
    ort_node *past_first = ort_span(&c->graph, pool, MAP(c, ORTHANT_ISUB, INT(c, 0), first.node), NULL, ORTHANT_PICKS);
    second.start = MAP(c, ORTHANT_ISUB, second.start, first.node);
    first.domain = second.domain = NULL;
    c->here.domain = pool;
    ort_val in_first =
        ort_scalar_value(c, MAP(c, ORTHANT_ILT, MAP(c, ORTHANT_INDEX_TO_INT, past_first), INT(c, 0)), NULL);
    ort_val element = ort_choose(c, in_first, ort_items_along(c, &first, pool, ORTHANT_NARROWS),
                                 ort_items_along(c, &second, pool, ORTHANT_NARROWS));
    c->here.domain = home;
    return ort_list_over(c, pool, element, list->fault);
}

ort_val ort_spanned(ort_compiler *c, ort_val list) {
    if (list->kind == ORTHANT_VALUE_SPAN) return list;
    if (ort_is_unrolled(list)) return lay_out_unrolled(c, list);
    ort_descend(c);
    ort_node *before = c->here.domain;
    c->here.domain = ort_narrowest(&c->graph, own_domain(c, list), before);
    list = lay_out_joined(c, list);
    c->here.domain = before;
    return ort_ascend(c, list);
}

static ort_val rehome(ort_compiler *c, ort_val span, ort_node *home, ort_reach reach) {
    if (span->domain == home) return span;
    ort_node *before = c->here.domain, *pool = ort_expand(&c->graph, home, span->node);
    c->here.domain = home;
    span = ort_list_over(c, pool, ort_items_along(c, span, pool, reach), span->fault);
    c->here.domain = before;
    return span;
}

/* In two steps, so that work on the items can be done after the cuts and yet outside the loops. */
ort_val ort_dense(ort_compiler *c, ort_val list) {
    ort_val span = ort_spanned(c, list);
    span = rehome(c, span, ort_narrowest(&c->graph, own_domain(c, span), c->here.domain), ORTHANT_NARROWS);
    return rehome(c, span, c->here.domain, ORTHANT_REPEATS);
}

ort_val ort_join(ort_compiler *c, ort_val a, ort_val b) {
    ort_node *fault = ort_first_fault(c, a->fault, b->fault);
    if (ort_is_unrolled(a) && ort_is_unrolled(b)) {
        ort_val *items = ort_values_make(c, a->count + b->count);
        for (size_t i = 0; i < a->count + b->count; i++) items[i] = i < a->count ? a->items[i] : b->items[i - a->count];
        return ort_taint(c, ort_items_value(c, a->kind, items, a->count + b->count), fault);
    }
    if (ort_is_unrolled(a) && !a->count) return ort_taint(c, b, a->fault);
    if (ort_is_unrolled(b) && !b->count) return ort_taint(c, a, b->fault);
    if (ort_is_unrolled(a)) a = ort_spanned(c, a);
    if (ort_is_unrolled(b)) b = ort_spanned(c, b);
    return ort_value_make(
        c, &(ort_value){ORTHANT_VALUE_JOINED, fault, MAP(c, ORTHANT_IADD, a->node, b->node), .inner = a, .other = b});
}

ort_val ort_index(ort_compiler *c, ort_val list, ort_val index) {
    ort_node *asked = ort_whole_number(c, index), *length = ort_length(c, list), *at = asked, *outside;
    if (!ort_is_constant(asked)) {
        outside = MAP(c, ORTHANT_OR, MAP(c, ORTHANT_ILT, at, INT(c, 0)), MAP(c, ORTHANT_IGE, at, length));
    } else if (asked->value.i < 0) {
        at = MAP(c, ORTHANT_IADD, length, asked);
        outside = MAP(c, ORTHANT_ILT, at, INT(c, 0));
    } else {
        outside = MAP(c, ORTHANT_ILE, length, at);
    }
    ort_node *fault = ort_first_fault(c, list->fault, index->fault);
    fault = ort_first_fault(c, fault, ort_fault_with(c, outside, asked, (ort_site){ORTHANT_SITE_INDEX, .text = ""}));
    if (ort_is_unrolled(list) && list->count) return ort_taint(c, ort_pick(c, list->items, list->count, at), fault);
    list = ort_spanned(c, list);
    ort_node *position = ort_position(&c->graph, c->here.domain, MAP(c, ORTHANT_IADD, list->start, at), list->pool);
    return ort_taint(c, ort_carry(c, list->inner, (ort_move){.positions = position}), fault);
}

static ort_node *slice_bound(ort_compiler *c, ort_val bound, ort_node *length, ort_node *otherwise, ort_node **fault) {
    if (!bound || bound->kind == ORTHANT_VALUE_NONE) return otherwise;
    ort_node *at = ort_whole_number(c, bound);
    *fault = ort_first_fault(c, *fault, bound->fault);
    return MAP(c, ORTHANT_SELECT, MAP(c, ORTHANT_ILT, at, INT(c, 0)),
               MAP(c, ORTHANT_IMAX, MAP(c, ORTHANT_IADD, length, at), INT(c, 0)), MAP(c, ORTHANT_IMIN, length, at));
}

ort_val ort_slice(ort_compiler *c, ort_val list, ort_val low, ort_val high) {
    ort_node *length = ort_length(c, list), *fault = list->fault;
    ort_node *first = slice_bound(c, low, length, INT(c, 0), &fault),
             *end = slice_bound(c, high, length, length, &fault);
    ort_node *count = ort_is_int(first, 0) ? end : MAP(c, ORTHANT_IMAX, MAP(c, ORTHANT_ISUB, end, first), INT(c, 0));
    if (ort_is_unrolled(list) && ort_is_constant(first) && ort_is_constant(count))
        return ort_taint(c, ort_items_value(c, list->kind, list->items + first->value.i, (size_t)count->value.i),
                         fault);
    list = ort_spanned(c, list);
    return ort_value_make(c, &(ort_value){ORTHANT_VALUE_SPAN, fault, count, MAP(c, ORTHANT_IADD, list->start, first),
                                          list->pool, .inner = list->inner});
}
