/* Whether any item of a list passes a test, as any(), all() and `in` ask. */
#include "compile/operations.h"

ort_val ort_either(ort_compiler *c, ort_val first, ort_val second) {
    return ort_choose(c, first, ort_bool_value(c, true), second);
}

ort_val ort_any_in_pool(ort_compiler *c, ort_val found, ort_node *pool, ort_node *list_fault) {
    ort_graph *g = &c->graph;
    ort_node *home = c->here.domain, *finds = ort_filter(g, pool, found->node, ORTHANT_NARROWS), *fault = NULL;
    if (found->fault) {
        ort_node *stops = ORTHANT_APPLY(g, pool, ORTHANT_OR, found->node,
                                        ORTHANT_APPLY(g, pool, ORTHANT_INE, found->fault, INT(c, 0)));
        fault = ort_reduce(g, ORTHANT_REDUCE_FIRST, found->fault, ort_filter(g, pool, stops, ORTHANT_NARROWS), home);
    }
    return ort_scalar_value(c, MAP(c, ORTHANT_IGT, ort_counts(g, finds, home), INT(c, 0)),
                            ort_first_fault(c, list_fault, fault));
}

ort_val ort_has_truth(ort_compiler *c, ort_val truth, bool wanted) {
    return wanted ? truth : ort_unary(c, ORTHANT_LOGICAL_NOT, truth);
}

/* In halves, so that many parts make no long chain. */
ort_val ort_combine(ort_compiler *c, bool searching, ort_val *parts, size_t count) {
    if (!count) return searching ? ort_bool_value(c, false) : ort_items_value(c, ORTHANT_VALUE_FIXED, NULL, 0);
    if (count == 1) return parts[0];
    ort_val first = ort_combine(c, searching, parts, count / 2),
            second = ort_combine(c, searching, parts + count / 2, count - count / 2);
    return searching ? ort_either(c, first, second) : ort_join(c, first, second);
}

ort_val ort_search(ort_compiler *c, ort_val list, bool wanted) {
    if (ort_is_unrolled(list)) {
        ort_val *parts = ort_values_make(c, list->count);
        for (size_t i = 0; i < list->count; i++) parts[i] = ort_has_truth(c, ort_truth(c, list->items[i]), wanted);
        return ort_taint(c, ort_combine(c, true, parts, list->count), list->fault);
    }
    list = ort_dense(c, list);
    ort_context before = ort_enter_loop(c, list);
    ort_val found = ort_has_truth(c, ort_truth(c, list->inner), wanted);
    c->here = before;
    return ort_any_in_pool(c, found, list->pool, list->fault);
}
