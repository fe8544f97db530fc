/* Control flow. Each branch runs in a domain of its own; where paths meet again, their domains are united
 * and each name becomes a choice between its values on them. */
#include "compile/evaluation/flow.h"
#include "plan/memo.h"

void ort_arrive(ort_compiler *c, ort_path **paths, ort_val returned) {
    ort_path *here = ort_graph_allocate(&c->graph, sizeof *here);
    *here = (ort_path){c->here, c->frame->names, returned, *paths};
    *paths = here;
}

size_t ort_count_paths(const ort_path *paths) {
    size_t count = 0;
    for (; paths; paths = paths->next) count++;
    return count;
}

/* The first fault of the conditions from `start` to `guard`. Paths that have conditions in common share its nodes. */
static ort_node *fault_on_way(ort_compiler *c, const ort_guard *guard, ort_context start) {
    if (guard == start.guards) return NULL;
    ort_graph *g = &c->graph;
    ort_node **known =
        &ort_memo_at(g, (ort_memo_key){ORTHANT_MEMO_GUARD_FAULT, guard, start.guards, start.domain->id})->node;
    if (*known) return *known;
    ort_node *earlier = fault_on_way(c, guard->outer, start), *reached = ort_reached(g, guard->domain, start.domain);
    return *known = ort_first_fault(c, earlier, ort_fault_where(c, reached, ort_widen(g, guard->fault, start.domain)));
}

/* Whether an item took this path; it fails where a condition on the way did. */
static ort_val taken(ort_compiler *c, const ort_path *way, ort_context start) {
    ort_node *fault = fault_on_way(c, way->context.guards, start);
    return ort_scalar_value(c, ort_reached(&c->graph, way->context.domain, start.domain), fault);
}

/* For each of the first `count` paths to arrive: whether an item took it or an earlier one. `last` is the last of them.
 */
static ort_val *taken_so_far(ort_compiler *c, const ort_path *last, size_t count, ort_context start) {
    ort_val *tests = ort_values_make(c, count);
    for (size_t i = count; i--; last = last->next) tests[i] = taken(c, last, start);
    for (size_t i = 1; i < count; i++) tests[i] = ort_either(c, tests[i - 1], tests[i]);
    return tests;
}

typedef struct merging {
    ort_compiler *c;
    ort_val *test;
} merging;

/* The name takes `value` where the test holds, and keeps what it has in `c->frame` elsewhere. */
static void merge_name(void *context, const char *name, ort_val value) {
    const merging *job = context;
    ort_compiler *c = job->c;
    const ort_binding *held = ort_names_find(c->frame->names, name);
    ort_bind(c, name,
             ort_value_make(c, &(ort_value){ORTHANT_VALUE_MERGED, .name = name, .domain = c->here.domain,
                                            .inner = value, .other = held ? held->value : NULL, .items = job->test}));
}

/* From the last path back to the first, a name is merged only where it differs from the path after. It then takes that
 * value for all the earlier paths too, so the cost follows the assignments, and not the paths times the names. */
bool ort_unite(ort_compiler *c, const ort_path *paths, ort_context start, bool escaped) {
    if (!paths) return false;
    c->frame->names = paths->names;
    c->here = paths->context;
    if (!paths->next) return true;
    c->here = start;
    size_t earlier = ort_count_paths(paths->next);
    ort_val *tests = taken_so_far(c, escaped ? paths : paths->next, earlier + escaped, start), *test = tests + earlier;
    for (const ort_path *way = paths; way->next; way = way->next)
        ort_names_compare(way->next->names, way->names, merge_name, &(merging){c, --test});
    if (escaped) ort_enter_branch(c, tests[earlier], true, ORTHANT_NARROWS);
    return true;
}

void ort_run_unreached(ort_compiler *c, const ort_syntax *code) {
    if (!code) return;
    const ort_compiler before = *c;
    const ort_frame names = *c->frame;
    ort_trap *trap = ort_graph_allocate(&c->graph, sizeof *trap);
    ort_flow *sealed = ort_graph_allocate(&c->graph, sizeof *sealed);
    trap->err = before.graph.trap->err;
    c->graph.trap = trap;
    c->flow = sealed;
    c->unreached = true;
    if (!setjmp(trap->exit)) {
        if (code->kind < ORTHANT_SYNTAX_BLOCK) ort_evaluate(c, code);
        else ort_run_statement(c, code);
    }
    c->graph.trap = before.graph.trap;
    if (trap->status != ORTHANT_OK && (trap->status != ORTHANT_INVALID || c->graph.past_limit))
        ort_trap_raise(c->graph.trap, trap->status);
    c->graph.at = before.graph.at;
    c->here = before.here;
    c->frame = before.frame;
    c->flow = before.flow;
    c->recursion = before.recursion;
    c->unreached = before.unreached;
    *c->frame = names;
}

static bool run_block(ort_compiler *c, const ort_syntax *block) {
    for (size_t i = 0; i < block->count; i++) {
        if (ort_run_statement(c, block->items[i])) continue;
        if (i + 1 < block->count)
            ort_run_unreached(c, &(ort_syntax){ORTHANT_SYNTAX_BLOCK, .at = block->at, .items = block->items + i + 1,
                                               .count = block->count - i - 1});
        return false;
    }
    return true;
}

static bool run_if(ort_compiler *c, const ort_syntax *statement) {
    ort_val test = ort_test(c, statement->a);
    const ort_syntax *branches[] = {statement->c, statement->b};
    if (ort_is_known(test)) {
        bool side = test->node->value.i;
        if (!side) ort_run_unreached(c, branches[true]);
        bool goes_on = !branches[side] || ort_run_statement(c, branches[side]);
        if (side) ort_run_unreached(c, branches[false]);
        return goes_on;
    }
    ort_context start = c->here;
    const ort_names *names = c->frame->names;
    size_t exits = c->flow->exits;
    ort_path *paths = NULL;
    for (int side = true; side >= false; side--) {
        ort_enter_branch(c, test, side, ORTHANT_NARROWS);
        if (!branches[side] || ort_run_statement(c, branches[side])) ort_arrive(c, &paths, NULL);
        c->here = start;
        c->frame->names = names;
    }
    return ort_unite(c, paths, start, c->flow->exits != exits);
}

static bool run_exit(ort_compiler *c, const ort_syntax *statement) {
    bool is_return = statement->kind == ORTHANT_SYNTAX_RETURN;
    ort_val returned = statement->a ? ort_evaluate(c, statement->a) : ort_none();
    c->graph.at = statement->at;
    ort_flow *target = c->flow;
    for (target->exits++; is_return && target->kind == ORTHANT_IN_UNROLLED_LOOP; target->exits++)
        target = target->outer;
    if (is_return && target->kind == ORTHANT_IN_DATA_LOOP)
        ort_refuse(c, "use any(), all(), min() or max() over the list; `continue` skips one item",
                   "'return' cannot leave a loop over data");
    if (!is_return && target->kind == ORTHANT_IN_FUNCTION)
        ort_refuse(c, "return a bool, and test it where the function is called",
                   "'continue' cannot end the row from inside a function");
    if (statement->a && target->kind == ORTHANT_IN_QUERY)
        ort_refuse(c, "a query gives its answers through hist(), count() and the like",
                   "'return' outside a function takes no value");
    ort_arrive(c, &target->arrivals, returned);
    return false;
}

static bool run_expression(ort_compiler *c, const ort_syntax *expression) {
    if (expression == c->script_value) {
        ort_fill_value(c, expression);
        return true;
    }
    ort_val value = ort_evaluate(c, expression);
    bool docstring = expression->kind == ORTHANT_SYNTAX_LITERAL || expression->kind == ORTHANT_SYNTAX_FSTRING;
    bool may_fill = expression->kind == ORTHANT_SYNTAX_CALL ||
                    (expression->kind >= ORTHANT_SYNTAX_AND && expression->kind <= ORTHANT_SYNTAX_CONDITIONAL);
    c->graph.at = expression->at;
    if (!docstring && !may_fill && value->kind != ORTHANT_VALUE_NONE &&
        expression->kind != ORTHANT_SYNTAX_COMPREHENSION)
        ort_refuse(c, "assign it to a name, test it with `if`, or fill a result: stats(\"name\", x)",
                   "this value is not used");
    return true;
}

static bool dispatch(ort_compiler *c, const ort_syntax *statement) {
    switch (statement->kind) {
    case ORTHANT_SYNTAX_BLOCK: return run_block(c, statement);
    case ORTHANT_SYNTAX_IF: return run_if(c, statement);
    case ORTHANT_SYNTAX_FOR: return ort_run_for(c, statement);
    case ORTHANT_SYNTAX_EXPRESSION: return run_expression(c, statement->a);
    case ORTHANT_SYNTAX_DEF: ort_bind(c, statement->text, ort_function_value(c, statement)); return true;
    case ORTHANT_SYNTAX_ASSIGN: {
        ort_val value = ort_evaluate(c, statement->a);
        for (size_t i = 0; i < statement->count; i++) ort_assign(c, statement->items[i], value);
        return true;
    }
    default: return run_exit(c, statement);
    }
}

bool ort_run_statement(ort_compiler *c, const ort_syntax *statement) {
    c->graph.at = statement->at;
    ort_descend(c);
    bool goes_on = dispatch(c, statement);
    ort_ascend(c, NULL);
    return goes_on;
}

void ort_run_query(ort_compiler *c, const ort_syntax *body) {
    c->flow = ort_graph_allocate(&c->graph, sizeof *c->flow);
    ort_run_statement(c, body);
}

/* Whether there are many of these paths, and all return one constant, as the cuts in a function do. */
static bool are_many_alike(const ort_path *paths) {
    enum { FEW = 8 };
    for (const ort_path *way = paths; way; way = way->next)
        if (!ort_is_known(way->returned) || way->returned->node != paths->returned->node) return false;
    return ort_count_paths(paths) > FEW;
}

static ort_val returned_by(ort_compiler *c, const ort_path *way, ort_context start) {
    return way->context.domain == start.domain ? way->returned
                                               : ort_carry(c, way->returned, (ort_move){.outer = start.domain});
}

static ort_val value_returned(ort_compiler *c, const ort_path *last, ort_context start) {
    if (!last) return NULL;
    ort_val result = returned_by(c, last, start), test = taken(c, last, start);
    /* It then matters only whether an item took the last path. */
    bool are_alike = are_many_alike(last->next);
    result = are_alike ? ort_choose(c, test, result, last->next->returned) : ort_taint(c, result, test->fault);
    for (const ort_path *way = last->next; way; way = way->next) {
        ort_val returned = returned_by(c, way, start);
        test = taken(c, way, start);
        result = are_alike ? ort_taint(c, result, test->fault) : ort_choose(c, test, returned, result);
    }
    return result;
}

ort_val ort_run_function(ort_compiler *c, ort_val function, ort_frame *frame) {
    const ort_syntax *syntax = function->syntax;
    size_t depth = 0;
    for (const ort_flow *outer = c->flow; outer; outer = outer->outer) {
        if (outer->function && outer->function->syntax == syntax)
            ort_refuse(c, "functions are inlined; follow a chain of parents with ancestors()",
                       "'%s' calls itself, and recursion is not supported", syntax->text);
        if (outer->function && ++depth >= ORTHANT_MAX_NESTING)
            ort_graph_refuse_limit(&c->graph, "make the query flatter", "calls are nested past the limit of %d",
                                   ORTHANT_MAX_NESTING);
    }
    ort_count_unrolled(c, 1);
    ort_flow call = {ORTHANT_IN_FUNCTION, function, .outer = c->flow};
    ort_frame *caller = c->frame;
    ort_context start = c->here;
    const char *at = c->graph.at;
    c->flow = &call;
    c->frame = frame;
    if (syntax->kind == ORTHANT_SYNTAX_DEF) ort_mark_assigned(c, syntax->a, ORTHANT_VALUE_UNBOUND);
    if (syntax->kind == ORTHANT_SYNTAX_LAMBDA) ort_arrive(c, &call.arrivals, ort_evaluate(c, syntax->a));
    else if (ort_run_statement(c, syntax->a)) ort_arrive(c, &call.arrivals, ort_none());
    c->flow = call.outer;
    c->frame = caller;
    c->here = start;
    c->graph.at = at;
    return value_returned(c, call.arrivals, start);
}
