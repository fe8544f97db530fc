/* Comprehensions, alone and as the argument of any() or all(). */
#include "compile/evaluation.h"

/* A comprehension gathers lists; any() and all() over one gather a truth, so that they stop where Python does. */
typedef struct gathering {
    const ort_syntax *syntax;
    bool searching, wanted;
} gathering;

/* `inner` is a list for each item here; gives them joined for each item of the context `before`. */
static ort_val flatten(ort_compiler *c, ort_val inner, ort_context before, ort_node *outer_fault) {
    ort_node *pool = c->here.domain, *inner_domain = pool, *fault = inner->fault;
    bool single = inner->kind == ORTHANT_VALUE_FIXED && inner->count == 1;
    if (!single) {
        inner = ort_dense(c, inner);
        pool = inner->pool;
    }
    c->here = before;
    return ort_list_over(c, pool, single ? inner->items[0] : inner->inner,
                         ort_first_fault(c, outer_fault, ort_fault_in_list(c, fault, inner_domain)));
}

static ort_val gather_from(ort_compiler *c, const gathering *job, size_t clause);

static ort_val gather_if(ort_compiler *c, const gathering *job, size_t clause) {
    ort_val test = ort_test(c, job->syntax->items[clause]->a);
    if (ort_is_constant(test->node))
        return ort_taint(
            c, test->node->value.i ? gather_from(c, job, clause + 1) : ort_combine(c, job->searching, NULL, 0),
            test->fault);
    ort_context before = ort_enter_branch(c, test, true, job->searching ? ORTHANT_SKIMS : ORTHANT_NARROWS);
    ort_val inner = gather_from(c, job, clause + 1);
    if (!job->searching) return flatten(c, inner, before, test->fault);
    return ort_choose(c, test, ort_leave_branch(c, before, inner), ort_bool_value(c, false));
}

static void open_scope(ort_compiler *c) {
    ort_frame *frame = ort_graph_allocate(&c->graph, sizeof *frame);
    frame->outer = c->frame;
    c->frame = frame;
}

static ort_val gather_for(ort_compiler *c, const gathering *job, size_t clause) {
    const ort_syntax *loop = job->syntax->items[clause];
    ort_val list = ort_evaluate(c, loop->b);
    c->graph.at = loop->b->at;
    list = ort_sequence(c, list);
    if (ort_is_unrolled(list)) {
        ort_count_unrolled(c, list->count);
        ort_val *parts = ort_values_make(c, list->count);
        /* An inner clause may rebind what this one reads, so each turn starts afresh. */
        for (size_t i = 0; i < list->count; i++) {
            open_scope(c);
            ort_assign(c, loop->a, list->items[i]);
            parts[i] = gather_from(c, job, clause + 1);
            c->frame = c->frame->outer;
        }
        return ort_taint(c, ort_combine(c, job->searching, parts, list->count), list->fault);
    }
    list = ort_dense(c, list);
    ort_context before = ort_enter_loop(c, list);
    open_scope(c);
    ort_assign(c, loop->a, list->inner);
    ort_val inner = gather_from(c, job, clause + 1);
    c->frame = c->frame->outer;
    if (!job->searching) return flatten(c, inner, before, list->fault);
    c->here = before;
    return ort_any_in_pool(c, inner, list->pool, list->fault);
}

static ort_val gather_from(ort_compiler *c, const gathering *job, size_t clause) {
    if (clause < job->syntax->count) {
        ort_descend(c);
        return ort_ascend(c, job->syntax->items[clause]->kind == ORTHANT_SYNTAX_IF ? gather_if(c, job, clause)
                                                                                   : gather_for(c, job, clause));
    }
    if (job->searching) return ort_has_truth(c, ort_test(c, job->syntax->a), job->wanted);
    ort_val *only = ort_values_make(c, 1);
    *only = ort_evaluate(c, job->syntax->a);
    return ort_items_value(c, ORTHANT_VALUE_FIXED, only, 1);
}

ort_val ort_comprehend(ort_compiler *c, const ort_syntax *syntax) {
    return gather_from(c, &(gathering){syntax, false, false}, 0);
}

ort_val ort_search_comprehension(ort_compiler *c, const ort_syntax *syntax, bool wanted) {
    struct ort_fill **fills_end = c->fills_end;
    ort_val found = gather_from(c, &(gathering){syntax, true, wanted}, 0);
    c->graph.at = syntax->at;
    if (c->fills_end != fills_end)
        ort_refuse(c, "fill it in a `for` loop of its own",
                   "a result cannot be filled inside any() or all(), which stop at the first item that decides");
    return found;
}
