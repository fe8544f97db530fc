/* Order, equality, identity and membership. */
#include <math.h>

#include "compile/operations.h"

static ort_val both(ort_compiler *c, ort_val first, ort_val second) {
    return ort_choose(c, first, second, ort_bool_value(c, false));
}

/* Whether `whole` as a float still compares with `real` as it does itself. */
static bool may_round(ort_node *whole, ort_node *real) {
    if (whole->type == ORTHANT_BOOL || (ort_is_constant(real) && !(fabs(real->value.f) >= 0x1p53))) return true;
    return ort_is_constant(whole) && fabs((double)whole->value.i) < 0x1p53;
}

static const struct {
    ort_map_op on_ints, on_floats;
} tests[] = {[ORTHANT_LESS] = {ORTHANT_ILT, ORTHANT_FLT},
             [ORTHANT_AT_MOST] = {ORTHANT_ILE, ORTHANT_FLE},
             [ORTHANT_GREATER] = {ORTHANT_IGT, ORTHANT_FGT},
             [ORTHANT_AT_LEAST] = {ORTHANT_IGE, ORTHANT_FGE},
             [ORTHANT_EQUAL] = {ORTHANT_IEQ, ORTHANT_FEQ}};

static ort_node *compare_scalars(ort_compiler *c, ort_operator op, ort_node *x, ort_node *y) {
    ort_map_op on_ints = tests[op].on_ints, on_floats = tests[op].on_floats;
    if (x->type == ORTHANT_STR)
        return op == ORTHANT_EQUAL ? MAP(c, on_ints, x, y)
                                   : MAP(c, on_ints, MAP(c, ORTHANT_STR_ORDER, x, y), INT(c, 0));
    if (x->type != ORTHANT_FLOAT && y->type != ORTHANT_FLOAT)
        return MAP(c, on_ints, ort_convert(c, x, ORTHANT_INT), ort_convert(c, y, ORTHANT_INT));
    if (x->type != ORTHANT_FLOAT && !may_round(x, y))
        return MAP(c, on_floats, MAP(c, ORTHANT_MIXED_ORDER, x, y), FLOAT(c, 0));
    if (y->type != ORTHANT_FLOAT && !may_round(y, x))
        return MAP(c, on_floats, FLOAT(c, 0), MAP(c, ORTHANT_MIXED_ORDER, y, x));
    return MAP(c, on_floats, ort_convert(c, x, ORTHANT_FLOAT), ort_convert(c, y, ORTHANT_FLOAT));
}

static ort_val same_record(ort_compiler *c, ort_val a, ort_val b) {
    return both(
        c, ort_compare(c, ORTHANT_EQUAL, ort_field(c, a, ORTHANT_ORIGIN_FIELD), ort_field(c, b, ORTHANT_ORIGIN_FIELD)),
        ort_compare(c, ORTHANT_EQUAL, ort_field(c, a, ORTHANT_PLACE_FIELD), ort_field(c, b, ORTHANT_PLACE_FIELD)));
}

/* The first pair that differs decides, and otherwise the lengths do. */
static ort_val compare_unrolled(ort_compiler *c, ort_operator op, ort_val a, ort_val b) {
    ort_val verdict = ort_scalar_value(c, compare_scalars(c, op, ort_length(c, a), ort_length(c, b)), NULL);
    for (size_t i = op == ORTHANT_EQUAL && a->count != b->count ? 0 : ORTHANT_MIN(a->count, b->count); i--;)
        verdict =
            ort_choose(c, ort_compare(c, ORTHANT_EQUAL, a->items[i], b->items[i]), verdict,
                       op == ORTHANT_EQUAL ? ort_bool_value(c, false) : ort_compare(c, op, a->items[i], b->items[i]));
    return verdict;
}

static ort_val equal_lists(ort_compiler *c, ort_val a, ort_val b) {
    ort_val same_length = ort_scalar_value(c, MAP(c, ORTHANT_IEQ, ort_length(c, a), ort_length(c, b)), NULL);
    if ((ort_is_unrolled(a) && !a->count) || (ort_is_unrolled(b) && !b->count)) return same_length;
    a = ort_spanned(c, a);
    b = ort_spanned(c, b);
    ort_node *home = c->here.domain, *pool = ort_expand(&c->graph, home, MAP(c, ORTHANT_IMIN, a->node, b->node));
    c->here.domain = pool;
    ort_val equal = ort_compare(c, ORTHANT_EQUAL, ort_items_along(c, a, pool, ORTHANT_PICKS),
                                ort_items_along(c, b, pool, ORTHANT_PICKS));
    c->here.domain = home;
    return both(c, same_length,
                ort_unary(c, ORTHANT_LOGICAL_NOT, ort_search(c, ort_list_over(c, pool, equal, NULL), false)));
}

static ort_val find_between(ort_compiler *c, ort_val key, ort_val *items, size_t first, size_t end, size_t stride) {
    ort_val none = ort_scalar_value(c, INT(c, -1), NULL);
    if (end - first <= 1)
        return first == end ? none
                            : ort_choose(c, ort_compare(c, ORTHANT_EQUAL, key, items[first * stride]),
                                         ort_scalar_value(c, INT(c, (int64_t)first), NULL), none);
    ort_val early = find_between(c, key, items, first, (first + end) / 2, stride);
    ort_val found = ort_scalar_value(c, MAP(c, ORTHANT_IGE, early->node, INT(c, 0)), early->fault);
    return ort_choose(c, found, early, find_between(c, key, items, (first + end) / 2, end, stride));
}

ort_val ort_find_among(ort_compiler *c, ort_val key, ort_val *items, size_t count, size_t stride) {
    bool is_one = ort_is_scalar(key) && ort_is_constant(key->node);
    ort_val found = is_one ? NULL : ort_position_in_table(c, key, items, count, stride);
    return ort_taint(c, found ? found : find_between(c, key, items, 0, count, stride), key->fault);
}

static ort_val contains(ort_compiler *c, ort_val whole, ort_val part) {
    if (ort_is_text(whole) && ort_is_text(part))
        return ort_scalar_value(c, MAP(c, ORTHANT_STR_CONTAINS, whole->node, part->node), NULL);
    whole = whole->kind == ORTHANT_VALUE_DICT ? ort_dict_candidates(c, whole, part) : ort_sequence(c, whole);
    if (ort_is_unrolled(whole)) {
        ort_val found = ort_is_in_table(c, part, whole->items, whole->count);
        if (found) return found;
        ort_val *matches = ort_values_make(c, whole->count);
        for (size_t i = 0; i < whole->count; i++) matches[i] = ort_compare(c, ORTHANT_EQUAL, part, whole->items[i]);
        return ort_search(c, ort_items_value(c, ORTHANT_VALUE_FIXED, matches, whole->count), true);
    }
    whole = ort_dense(c, whole);
    ort_context before = ort_enter_loop(c, whole);
    ort_val match = ort_compare(c, ORTHANT_EQUAL, part, whole->inner);
    c->here = before;
    return ort_search(c, ort_list_over(c, whole->pool, match, NULL), true);
}

/* Without the faults of `a` and `b` themselves. */
static ort_val compare(ort_compiler *c, ort_operator op, ort_val a, ort_val b) {
    if (a->untyped || b->untyped) return ort_bool_value(c, false);
    if (op == ORTHANT_IN) return contains(c, b, a);
    bool equality = op == ORTHANT_EQUAL || op == ORTHANT_IS;
    if (equality && (a->kind == ORTHANT_VALUE_NONE || b->kind == ORTHANT_VALUE_NONE))
        return ort_bool_value(c, a->kind == b->kind);
    if (equality && ort_is_record(a) && ort_is_record(b)) return same_record(c, a, b);
    if (op == ORTHANT_IS) {
        if (!ort_is_scalar(a) || !ort_is_scalar(b) || a->node->type != ORTHANT_BOOL || b->node->type != ORTHANT_BOOL)
            ort_refuse(c, "compare values with == or !=", "'is' compares records, not %s and %s", ort_describe(c, a),
                       ort_describe(c, b));
        op = ORTHANT_EQUAL;
    }
    if (a->clock || b->clock) return ort_compare_times(c, tests[op].on_floats, a, b);
    if (ort_is_number(a) && ort_is_number(b) && ort_compare_as_float32(a, b))
        return ort_scalar_value(c, compare_scalars(c, op, ort_as_float32(c, a), ort_as_float32(c, b)), NULL);
    if (ort_is_scalar(a) && ort_is_scalar(b) && ort_is_text(a) == ort_is_text(b))
        return ort_scalar_value(c, compare_scalars(c, op, a->node, b->node), NULL);
    if (equality && ort_is_known(a) && ort_is_known(b)) return ort_bool_value(c, false);
    if (ort_is_unrolled(a) && a->kind == b->kind) return compare_unrolled(c, op, a, b);
    if (equality && ort_is_list(a) && ort_is_list(b)) return equal_lists(c, a, b);
    const char *hint = "the two sides need the same type";
    if (ort_is_sequence(a) || ort_is_sequence(b)) hint = "test the items one at a time: any(j.pt > 30 for j in Jet)";
    else if (ort_is_record(a) || ort_is_record(b)) hint = "compare a field, such as .pt";
    ort_refuse(c, hint, "cannot compare %s with %s", ort_describe(c, a), ort_describe(c, b));
}

ort_val ort_compare(ort_compiler *c, ort_operator op, ort_val a, ort_val b) {
    ort_descend(c);
    /* Each of these is the operator before it, denied. */
    bool denied = op == ORTHANT_UNEQUAL || op == ORTHANT_NOT_IN || op == ORTHANT_IS_NOT;
    ort_val verdict = compare(c, denied ? op - 1 : op, a, b);
    if (denied) verdict = ort_unary(c, ORTHANT_LOGICAL_NOT, verdict);
    return ort_ascend(c, ort_taint(c, verdict, ort_first_fault(c, a->fault, b->fault)));
}
