/* `for` statements. A list of constant length is unrolled; any other becomes a domain, and the body is compiled once.
 */
#include "compile/evaluation/flow.h"

static bool run_unrolled(ort_compiler *c, const ort_syntax *loop, ort_val list) {
    ort_count_unrolled(c, list->count);
    if (!list->count) ort_run_unreached(c, loop->c);
    if (list->fault) ort_enter_branch(c, ort_taint(c, ort_bool_value(c, true), list->fault), true, ORTHANT_NARROWS);
    for (size_t i = 0; i < list->count; i++) {
        ort_flow turn = {ORTHANT_IN_UNROLLED_LOOP, .outer = c->flow};
        ort_context start = c->here;
        c->flow = &turn;
        ort_assign(c, loop->a, list->items[i]);
        bool fell_through = ort_run_statement(c, loop->c);
        c->flow = turn.outer;
        bool escaped = turn.exits > ort_count_paths(turn.arrivals);
        if (fell_through && !turn.arrivals) continue;
        if (fell_through) ort_arrive(c, &turn.arrivals, NULL);
        if (!ort_unite(c, turn.arrivals, start, escaped)) return false;
    }
    return true;
}

bool ort_run_for(ort_compiler *c, const ort_syntax *loop) {
    ort_val list = ort_evaluate(c, loop->b);
    c->graph.at = loop->b->at;
    list = ort_sequence(c, list);
    if (ort_is_unrolled(list)) return run_unrolled(c, loop, list);
    list = ort_dense(c, list);
    ort_mark_assigned(c, loop, ORTHANT_VALUE_LAPSED);
    const ort_names *names = c->frame->names;
    ort_context before = ort_enter_loop(c, list);
    ort_flow body = {ORTHANT_IN_DATA_LOOP, .outer = c->flow};
    c->flow = &body;
    ort_assign(c, loop->a, list->inner);
    ort_run_statement(c, loop->c);
    c->flow = body.outer;
    c->here = before;
    c->frame->names = names;
    return true;
}
