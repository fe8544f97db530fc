/* The functions that give lists. Constant lengths give lists that a `for` unrolls. */
#include <string.h>

#include "compile/evaluation.h"

/* Makes each argument a sequence. True if all are unrolled. */
static bool take_sequences(ort_compiler *c, ort_call *call, size_t count, ort_node **fault) {
    bool unrolled = true;
    for (size_t i = 0; i < count; i++) {
        ort_point_at(c, call, i);
        call->args[i] = ort_sequence(c, call->args[i]);
        unrolled &= ort_is_unrolled(call->args[i]);
        *fault = ort_first_fault(c, *fault, call->args[i]->fault);
    }
    ort_point_at(c, call, SIZE_MAX);
    return unrolled;
}

static ort_val tuple_of(ort_compiler *c, ort_val *parts, size_t count) {
    return ort_items_value(c, ORTHANT_VALUE_TUPLE, parts, count);
}

static ort_val *room_to_unroll(ort_compiler *c, uint64_t count) {
    if (count > ORTHANT_MAX_UNROLLED) ort_count_unrolled(c, count);
    return ort_values_make(c, count);
}

static ort_val fixed(ort_compiler *c, ort_val *items, size_t count, ort_node *fault) {
    return ort_taint(c, ort_items_value(c, ORTHANT_VALUE_FIXED, items, count), fault);
}

static ort_val to_list(ort_compiler *c, ort_call *call) {
    ort_value list = *ort_sequence(c, call->args[0]);
    if (list.kind == ORTHANT_VALUE_TUPLE) list.kind = ORTHANT_VALUE_FIXED;
    list.name = NULL;
    return ort_value_make(c, &list);
}

static ort_val count_from(ort_compiler *c, ort_node *first, int64_t step, ort_node *count, ort_node *fault) {
    if (!ort_is_constant(first) || !ort_is_constant(count)) {
        ort_node *pool = ort_expand(&c->graph, c->here.domain, count);
        ort_node *number =
            ORTHANT_APPLY(&c->graph, pool, ORTHANT_IADD,
                          ORTHANT_APPLY(&c->graph, pool, ORTHANT_IMUL, ort_rank(c, pool), INT(c, step)), first);
        return ort_list_over(c, pool, ort_scalar_value(c, number, NULL), fault);
    }
    ort_val *items = room_to_unroll(c, (uint64_t)count->value.i);
    for (int64_t i = 0; i < count->value.i; i++)
        items[i] =
            ort_scalar_value(c, INT(c, (int64_t)((uint64_t)first->value.i + (uint64_t)i * (uint64_t)step)), NULL);
    return fixed(c, items, (size_t)count->value.i, fault);
}

static ort_val range(ort_compiler *c, ort_call *call) {
    ort_node *parts[] = {INT(c, 0), NULL, INT(c, 1)}, *fault = NULL;
    for (size_t i = 0; i < call->count; i++) {
        parts[call->count == 1 ? 1 : i] = ort_whole_number(c, call->args[i]);
        fault = ort_first_fault(c, fault, call->args[i]->fault);
    }
    int64_t step = parts[2]->value.i;
    if (!ort_is_constant(parts[2]) || !step || step == INT64_MIN)
        ort_refuse(c, "multiply the loop's variable instead", "the step of a range must be a constant, and not 0");
    ort_node *low = parts[step < 0], *high = parts[step > 0],
             *distance = MAP(c, ORTHANT_ISUB, MAP(c, ORTHANT_IMAX, high, low), low);
    /* A distance that wraps is too long to loop over. */
    distance = MAP(c, ORTHANT_SELECT, MAP(c, ORTHANT_ILT, distance, INT(c, 0)), INT(c, INT64_MAX), distance);
    if (step != 1 && step != -1)
        distance =
            MAP(c, ORTHANT_IMUL, MAP(c, ORTHANT_IFLOORDIV, distance, INT(c, step < 0 ? step : -step)), INT(c, -1));
    return count_from(c, parts[0], step, distance, fault);
}

static ort_val zip_lists(ort_compiler *c, ort_val *lists, size_t count, bool unrolled, ort_node *fault) {
    ort_node *length = ort_length(c, lists[0]);
    for (size_t i = 1; i < count; i++) length = MAP(c, ORTHANT_IMIN, length, ort_length(c, lists[i]));
    if (unrolled) {
        ort_val *items = ort_values_make(c, (size_t)length->value.i);
        for (int64_t j = 0; j < length->value.i; j++) {
            ort_val *parts = ort_values_make(c, count);
            for (size_t i = 0; i < count; i++) parts[i] = lists[i]->items[j];
            items[j] = tuple_of(c, parts, count);
        }
        return fixed(c, items, (size_t)length->value.i, fault);
    }
    ort_node *pool = ort_expand(&c->graph, c->here.domain, length);
    ort_val *parts = ort_values_make(c, count);
    for (size_t i = 0; i < count; i++) parts[i] = ort_items_along(c, ort_spanned(c, lists[i]), pool, ORTHANT_NARROWS);
    return ort_list_over(c, pool, tuple_of(c, parts, count), fault);
}

static ort_val zip(ort_compiler *c, ort_call *call) {
    ort_node *fault = NULL;
    bool unrolled = take_sequences(c, call, call->count, &fault);
    return zip_lists(c, call->args, call->count, unrolled, fault);
}

static ort_val enumerate(ort_compiler *c, ort_call *call) {
    ort_node *fault = NULL;
    take_sequences(c, call, 1, &fault);
    ort_val start = call->count > 1 ? call->args[1] : ort_take_named(call, "start"), *lists = ort_values_make(c, 2);
    lists[0] = count_from(c, start ? ort_whole_number(c, start) : INT(c, 0), 1, ort_length(c, call->args[0]), NULL);
    lists[1] = call->args[0];
    return zip_lists(c, lists, 2, ort_is_unrolled(lists[0]) && ort_is_unrolled(lists[1]),
                     ort_first_fault(c, fault, start ? start->fault : NULL));
}

static ort_val unrolled_product(ort_compiler *c, const ort_call *call, ort_node *fault) {
    uint64_t total = 1;
    for (size_t i = 0; i < call->count; i++)
        total = ORTHANT_MIN(total * call->args[i]->count, (uint64_t)ORTHANT_MAX_UNROLLED + 1);
    ort_val *items = room_to_unroll(c, total);
    for (size_t j = 0; j < total; j++) {
        ort_val *parts = ort_values_make(c, call->count);
        for (size_t i = call->count, rest = j; i--; rest /= call->args[i]->count)
            parts[i] = call->args[i]->items[rest % call->args[i]->count];
        items[j] = tuple_of(c, parts, call->count);
    }
    return fixed(c, items, total, fault);
}

static ort_val product(ort_compiler *c, ort_call *call) {
    if (call->count > ORTHANT_MAX_COMBINATION_SIZE)
        ort_graph_refuse_limit(&c->graph, "nest loops instead", "product() is past the limit of %d lists",
                               ORTHANT_MAX_COMBINATION_SIZE);
    ort_node *fault = NULL;
    if (take_sequences(c, call, call->count, &fault)) return unrolled_product(c, call, fault);
    ort_node *home = c->here.domain;
    ort_val *parts = ort_values_make(c, call->count);
    for (size_t i = 0; i < call->count; i++) {
        ort_val list = ort_dense(c, call->args[i]);
        parts[i] = list->inner;
        c->here.domain = list->pool;
    }
    ort_node *pool = c->here.domain;
    c->here.domain = home;
    return ort_list_over(c, pool, tuple_of(c, parts, call->count), fault);
}

static ort_val unrolled_combinations(ort_compiler *c, ort_val list, size_t size, uint64_t total) {
    ort_val *items = room_to_unroll(c, total);
    int32_t members[ORTHANT_MAX_COMBINATION_SIZE];
    ort_first_combination(members, size);
    for (size_t j = 0; j < total; j++, ort_next_combination(members, size, list->count)) {
        ort_val *parts = ort_values_make(c, size);
        for (size_t i = 0; i < size; i++) parts[i] = list->items[members[i]];
        items[j] = tuple_of(c, parts, size);
    }
    return fixed(c, items, total, list->fault);
}

static ort_val combinations(ort_compiler *c, ort_call *call) {
    ort_graph *g = &c->graph;
    ort_node *fault = NULL, *home = c->here.domain, *asked = ort_whole_number(c, call->args[1]);
    bool unrolled = take_sequences(c, call, 1, &fault);
    if (!ort_is_constant(asked) || asked->value.i < 1)
        ort_refuse(c, "write combinations(Jet, 2)", "the size of a combination must be a constant of 1 or more");
    if (asked->value.i > ORTHANT_MAX_COMBINATION_SIZE)
        ort_graph_refuse_limit(g, "choose the items that are left out instead",
                               "combinations are past the limit of %d items each", ORTHANT_MAX_COMBINATION_SIZE);
    size_t size = (size_t)asked->value.i;
    ort_node *length = ort_length(c, call->args[0]), *total = MAP(c, ORTHANT_CHOOSE, length, asked);
    if (unrolled) return unrolled_combinations(c, call->args[0], size, (uint64_t)total->value.i);

    /* Work on the items is hoisted to `items`, so it is spared for lists too short to combine. */
    ort_node *enough = MAP(c, ORTHANT_IGE, length, asked);
    if (!ort_is_implied(home, enough)) c->here.domain = ort_filter(g, home, enough, ORTHANT_NARROWS);
    ort_val items = ort_dense(c, call->args[0]), *parts = ort_values_make(c, size);
    ort_node *pool = ort_expand(g, c->here.domain, MAP(c, ORTHANT_CHOOSE, length, asked));
    for (size_t i = 0; i < size; i++) {
        ort_node *member =
            ort_graph_node(g, &(ort_node){ORTHANT_COMBINATION,
                                          ORTHANT_INDEX,
                                          ORTHANT_REPEATS,
                                          pool,
                                          items->pool,
                                          {ort_lift(g, items->start, pool->domain), ort_lift(g, length, pool->domain)},
                                          {.i = (int64_t)(size * 256 + i)}});
        parts[i] = ort_carry(c, items->inner, (ort_move){.positions = member});
    }
    c->here.domain = home;
    ort_value list = *ort_list_over(c, pool, tuple_of(c, parts, size), fault);
    list.node = total; /* so that len() lays nothing out */
    return ort_value_make(c, &list);
}

static ort_val ancestors(ort_compiler *c, ort_call *call) {
    ort_graph *g = &c->graph;
    ort_node *fault = call->args[1]->fault, *home = c->here.domain, *first = ort_whole_number(c, call->args[1]);
    take_sequences(c, call, 1, &fault);
    const char *field = ort_known_text(c, call->args[2], "the field that holds the parent's index");
    ort_val records = ort_spanned(c, call->args[0]);
    c->here.domain = records->pool;
    ort_val link = ort_field(c, records->inner, field);
    ort_node *links = ort_lift(g, ort_whole_number(c, link), records->pool);
    c->here.domain = home;
    ort_node walk = {
        ORTHANT_CHAIN_LENGTH, ORTHANT_INT, .domain = home, .pool = records->pool,
        .args = {links, ort_lift(g, records->start, home), ort_lift(g, records->node, home), ort_lift(g, first, home)}};
    ort_node *pool = walk.domain = ort_expand(g, home, ort_graph_node(g, &walk));
    walk.op = ORTHANT_CHAIN;
    walk.type = ORTHANT_INDEX;
    walk.reach = ORTHANT_PICKS;
    ort_move move = {.positions = ort_graph_node(g, &walk)};
    return ort_list_over(c, pool, ort_carry(c, records->inner, move),
                         ort_first_fault(c, fault, ort_fault_in_list(c, ort_carry(c, link, move)->fault, pool)));
}

const ort_builtin ort_list_functions[] = {
    {"list", to_list, 1, 1, 0, "items"},
    {"range", range, 1, 3, 0, "start, stop, step"},
    {"zip", zip, 1, ORTHANT_MAX_NESTING, 0, "a, b, ..."},
    {"enumerate", enumerate, 1, 2, 0, "items, start=0"},
    {"product", product, 1, ORTHANT_MAX_NESTING, 0, "a, b, ..."},
    {"combinations", combinations, 2, 2, 0, "items, size"},
    {"ancestors", ancestors, 3, 3, 0, "GenPart, index, \"genPartIdxMother\""},
    {0},
};
