/* The functions that look at all the items of a list. */
#include "compile/evaluation.h"

static ort_val list_argument(ort_compiler *c, const ort_call *call) {
    ort_point_at(c, call, 0);
    ort_val list = ort_sequence(c, call->args[0]);
    ort_point_at(c, call, SIZE_MAX);
    return list;
}

static ort_val length(ort_compiler *c, ort_call *call) {
    ort_val v = call->args[0];
    return ort_scalar_value(
        c, ort_is_text(v) ? MAP(c, ORTHANT_STR_LENGTH, v->node) : ort_length(c, list_argument(c, call)), v->fault);
}

static ort_node *fault_of_whole(ort_compiler *c, ort_val dense, ort_node *item_fault) {
    return ort_first_fault(c, dense->fault, ort_fault_in_list(c, item_fault, dense->pool));
}

static ort_node *numbers_in(ort_compiler *c, ort_val dense, ort_val item, ort_type least) {
    ort_node *home = c->here.domain;
    c->here.domain = dense->pool;
    ort_node *numbers = ort_number(c, item, least);
    c->here.domain = home;
    return numbers;
}

static ort_val fold(ort_compiler *c, ort_val list, ort_operator op) {
    ort_graph *g = &c->graph;
    if (ort_is_unrolled(list)) {
        ort_val total = ort_scalar_value(c, INT(c, op == ORTHANT_TIMES), list->fault);
        for (size_t i = 0; i < list->count; i++)
            total = ort_binary(c, op, total, ort_unary(c, ORTHANT_PLUS, list->items[i]));
        return total;
    }
    list = ort_dense(c, list);
    ort_node *x = numbers_in(c, list, list->inner, op == ORTHANT_PLUS ? ORTHANT_BOOL : ORTHANT_INT),
             *home = c->here.domain;
    ort_reduction how = (op == ORTHANT_PLUS ? ORTHANT_REDUCE_FSUM : ORTHANT_REDUCE_FPROD) + (x->type == ORTHANT_INT);
    ort_node *total = x->type == ORTHANT_BOOL ? ort_counts(g, ort_filter(g, list->pool, x, ORTHANT_NARROWS), home)
                                              : ort_reduce(g, how, x, list->pool, home);
    return ort_scalar_value(c, total, fault_of_whole(c, list, list->inner->fault));
}

static ort_val sum_or_product(ort_compiler *c, ort_call *call) {
    ort_val start = call->count > 1 ? call->args[1] : ort_take_named(call, "start"),
            total = fold(c, list_argument(c, call), (ort_operator)call->variant);
    return start ? ort_binary(c, (ort_operator)call->variant, start, total) : total;
}

static ort_val any_or_all(ort_compiler *c, ort_call *call) {
    ort_val found = ort_search(c, list_argument(c, call), call->variant);
    return call->variant ? found : ort_unary(c, ORTHANT_LOGICAL_NOT, found);
}

static ort_val keys_of(ort_compiler *c, ort_val dense, ort_val function) {
    if (!function) return dense->inner;
    ort_context before = ort_enter_loop(c, dense);
    ort_val keys = ort_call_key(c, function, dense->inner);
    c->here = before;
    return keys;
}

/* Sorts stably by each part of `key`, from the last. `*order` is NULL at first; `*fault` gathers the keys'. */
static void sort_by(ort_compiler *c, ort_val dense, ort_val key, bool reverse, ort_node **order, ort_node **fault) {
    ort_graph *g = &c->graph;
    ort_descend(c);
    *fault = ort_first_fault(c, ort_fault_in_list(c, key->fault, dense->pool), *fault);
    if (ort_is_unrolled(key)) {
        for (size_t i = key->count; i--;) sort_by(c, dense, key->items[i], reverse, order, fault);
    } else if (ort_is_scalar(key)) {
        ort_node *keys = ort_is_text(key) ? key->node : numbers_in(c, dense, key, ORTHANT_INT);
        keys = ort_lift(g, *order ? ort_gather(g, keys, *order) : keys, dense->pool);
        ort_node *step = ort_graph_node(g, &(ort_node){ORTHANT_SORT,
                                                       ORTHANT_INDEX,
                                                       ORTHANT_PICKS,
                                                       dense->pool,
                                                       dense->pool,
                                                       {keys, ort_offsets(g, dense->pool, c->here.domain)},
                                                       {.i = reverse}});
        *order = *order ? ort_gather(g, *order, step) : step;
    } else {
        ort_refuse(c, "say what to go by: key=lambda j: j.pt", "cannot put items in order by %s", ort_describe(c, key));
    }
    ort_ascend(c, NULL);
}

static ort_val sorted_by(ort_compiler *c, ort_val dense, ort_val key, bool reverse) {
    ort_node *order = NULL, *fault = NULL;
    sort_by(c, dense, key, reverse, &order, &fault);
    ort_value list = *dense;
    list.inner = order ? ort_carry(c, dense->inner, (ort_move){.positions = order}) : dense->inner;
    list.fault = ort_first_fault(c, dense->fault, fault);
    list.name = NULL;
    return ort_value_make(c, &list);
}

static ort_val sorted(ort_compiler *c, ort_call *call) {
    ort_val list = ort_dense(c, list_argument(c, call)), key = keys_of(c, list, ort_take_named(call, "key")),
            reverse = ort_take_named(call, "reverse");
    reverse = reverse ? ort_truth(c, reverse) : ort_bool_value(c, false);
    return ort_choose(c, reverse, sorted_by(c, list, key, true), sorted_by(c, list, key, false));
}

static ort_val extreme_of_numbers(ort_compiler *c, ort_val list, bool largest) {
    ort_val best = ort_item(c, list, 0);
    for (size_t i = 1; i < list->count; i++) {
        ort_val next = list->items[i];
        ort_type type = ORTHANT_MAX(best->node->type, next->node->type);
        ort_map_op op = type == ORTHANT_BOOL  ? (largest ? ORTHANT_OR : ORTHANT_AND)
                        : type == ORTHANT_INT ? (largest ? ORTHANT_IMAX : ORTHANT_IMIN)
                                              : (largest ? ORTHANT_FMAX : ORTHANT_FMIN);
        best = ort_one_of(c, MAP(c, op, ort_convert(c, best->node, type), ort_convert(c, next->node, type)),
                          ort_first_fault(c, best->fault, next->fault), (ort_val[]){best, next}, 2);
    }
    return best;
}

/* Arbitrary where the list is empty, and without the list's own fault. */
static ort_val extreme_item(ort_compiler *c, ort_val dense, ort_val function, bool largest) {
    ort_graph *g = &c->graph;
    ort_node *home = c->here.domain;
    ort_value list = *dense;
    list.fault = NULL;
    ort_val key = keys_of(c, dense, function);
    if (!ort_is_number(key)) {
        ort_val in_order = sorted_by(c, &list, key, largest);
        ort_val first = ort_carry(c, in_order->inner,
                                  (ort_move){.positions = ort_position(g, home, in_order->start, in_order->pool)});
        return ort_taint(c, first, in_order->fault);
    }
    ort_node *keys = numbers_in(c, dense, key, ORTHANT_INT), *fault = ort_fault_in_list(c, key->fault, dense->pool);
    if (!function && keys->type == ORTHANT_FLOAT)
        return ort_one_of(c, ort_reduce(g, ORTHANT_REDUCE_FMIN + largest, keys, dense->pool, home), fault, &key, 1);
    ort_node *best =
        ort_reduce(g, (keys->type == ORTHANT_FLOAT ? ORTHANT_REDUCE_FARGMIN : ORTHANT_REDUCE_IARGMIN) + largest, keys,
                   dense->pool, home);
    return ort_taint(c, ort_carry(c, dense->inner, (ort_move){.positions = best}), fault);
}

static ort_val extreme(ort_compiler *c, ort_call *call) {
    bool largest = call->variant;
    ort_val list =
        call->count > 1 ? ort_items_value(c, ORTHANT_VALUE_TUPLE, call->args, call->count) : list_argument(c, call);
    ort_val function = ort_take_named(call, "key"), fallback = ort_take_named(call, "default");
    if (fallback && ort_is_unrolled(list) && !list->count) return ort_taint(c, fallback, list->fault);
    bool plain = !function && ort_is_unrolled(list) && list->count;
    for (size_t i = 0; plain && i < list->count; i++) plain = ort_is_number(list->items[i]);
    if (plain) return extreme_of_numbers(c, list, largest);

    list = ort_dense(c, list);
    ort_val best = extreme_item(c, list, function, largest);
    ort_point_at(c, call, SIZE_MAX);
    ort_node *empty = MAP(c, ORTHANT_IEQ, list->node, INT(c, 0));
    if (fallback) return ort_choose(c, ort_scalar_value(c, empty, list->fault), fallback, best);
    ort_node *nothing = ort_fault(c, empty, largest ? "max() of an empty list" : "min() of an empty list",
                                  "give it a default=, or test the list first with `if`");
    return ort_taint(c, best, ort_first_fault(c, list->fault, nothing));
}

/* Bin edges are not rounded to float32. */
static ort_val in_full_precision(ort_compiler *c, ort_val v) {
    return ort_is_number(v) && !v->untyped ? ort_scalar_value(c, v->node, v->fault) : v;
}

static ort_val bisect(ort_compiler *c, ort_call *call) {
    ort_val edges = list_argument(c, call), x = call->args[1];
    ort_node *table =
        ort_is_unrolled(edges) && ort_is_number(x) ? ort_table_of(c, edges->items, edges->count, ORTHANT_FLOAT) : NULL;
    for (size_t i = 0; table && x->node->type == ORTHANT_INT && i < edges->count; i++) {
        double edge = ort_number(c, edges->items[i], ORTHANT_FLOAT)->value.f;
        if (edge >= 0x1p53 || edge <= -0x1p53) table = NULL; /* floats would blur ints there */
    }
    if (table)
        return ort_scalar_value(c, MAP(c, ORTHANT_BISECT, ort_number(c, x, ORTHANT_FLOAT), table),
                                ort_first_fault(c, edges->fault, x->fault));
    /* Of edges in order, the search passes those that x is not below. */
    edges = ort_dense(c, edges);
    ort_context before = ort_enter_loop(c, edges);
    ort_val passed =
        ort_unary(c, ORTHANT_LOGICAL_NOT,
                  ort_compare(c, ORTHANT_LESS, in_full_precision(c, x), in_full_precision(c, edges->inner)));
    c->here = before;
    return fold(c, ort_list_over(c, edges->pool, passed, ort_first_fault(c, edges->fault, x->fault)), ORTHANT_PLUS);
}

const ort_builtin ort_reducing_functions[] = {
    {"len", length, 1, 1, 0, "items"},
    {"sum", sum_or_product, 1, 2, ORTHANT_PLUS, "numbers, start=0"},
    {"prod", sum_or_product, 1, 1, ORTHANT_TIMES, "numbers, start=1"},
    {"any", any_or_all, 1, 1, true, "items"},
    {"all", any_or_all, 1, 1, false, "items"},
    {"min", extreme, 1, SIZE_MAX, false, "items, key=..., default=..."},
    {"max", extreme, 1, SIZE_MAX, true, "items, key=..., default=..."},
    {"sorted", sorted, 1, 1, 0, "items, key=..., reverse=False"},
    {"bisect", bisect, 2, 2, 0, "edges, x"},
    {0},
};
