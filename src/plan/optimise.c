/* The last pass. While a query compiles, gathers stay stacked, so that work can be hoisted to any layer.
 * Here they collapse, so that a value moves once however far it goes. */
#include <string.h>

#include "plan/order.h"

typedef struct scheduler {
    ort_graph *graph;
    ort_node **order;
    size_t count;
    ort_stream_maker make_stream;
    void *context;
    bool on_grid;
} scheduler;

typedef ort_node *(*root_visitor)(scheduler *, ort_node *);

static void visit_sink(scheduler *s, ort_sink *sink, root_visitor visit) {
    sink->domain = visit(s, sink->domain);
    for (ort_input *input = sink->inputs; input < sink->inputs + sink->input_count; input++) {
        input->domain = visit(s, input->domain);
        input->node = visit(s, input->node);
    }
}

static void visit_roots(scheduler *s, ort_program *program, root_visitor visit) {
    for (size_t sink = 0, check = 0; sink <= program->sink_count; sink++) {
        for (; check < ort_checks_before(program, sink); check++) {
            program->checks[check].domain = visit(s, program->checks[check].domain);
            program->checks[check].fault = visit(s, program->checks[check].fault);
        }
        if (sink < program->sink_count) visit_sink(s, &program->sinks[sink], visit);
    }
}

static ort_node *schedule(scheduler *s, ort_node *node) {
    if (!node) return NULL;
    if (node->pass != s->graph->pass) {
        node->pass = s->graph->pass;
        node->uses = 0;
        schedule(s, node->domain);
        schedule(s, node->pool);
        for (int i = 0; i < ORTHANT_MAX_OPERANDS && !node->axis; i++) schedule(s, node->args[i]);
        node->slot = (unsigned)s->count;
        s->order[s->count++] = node;
    }
    node->uses++;
    return node;
}

static void schedule_all(scheduler *s, ort_program *program) {
    s->graph->pass++;
    s->order = ort_graph_allocate(s->graph, s->graph->nodes.count * sizeof(void *));
    s->count = 0;
    schedule(s, s->graph->rows);
    visit_roots(s, program, schedule);
}

static ort_reach combined_reach(ort_reach inner, ort_reach outer) {
    if (outer == ORTHANT_PICKS || inner == outer) return outer;
    return ORTHANT_MAX(inner, outer) > ORTHANT_SKIMS ? ORTHANT_MAX(inner, outer) : ORTHANT_NARROWS;
}

/* `x` and `positions` are already rewritten. */
static ort_node *gather(ort_graph *g, ort_node *x, ort_node *positions) {
    if (ort_is_constant(x)) return x;
    if (x->op == ORTHANT_PLACE)
        return ort_graph_node(
            g, &(ort_node){ORTHANT_INDEX_TO_INT, ORTHANT_INT, .domain = positions->domain, .args = {positions}});
    /* Positions of many parts are kept whole. Each cut of a cut-flow would otherwise gather all the earlier ones again.
     */
    enum { MOST_REGROUPED = 3 };
    bool index = x->type == ORTHANT_INDEX, is_long = index && x->parts > MOST_REGROUPED;
    /* Values that are narrowed and then repeated are cheaper to move in those two steps. */
    if (x->op == ORTHANT_GATHER && !is_long &&
        (positions->reach != ORTHANT_REPEATS || x->args[1]->reach == ORTHANT_REPEATS))
        return gather(g, x->args[0], gather(g, x->args[1], positions));
    return ort_graph_node(g, &(ort_node){ORTHANT_GATHER,
                                         x->type,
                                         index ? combined_reach(x->reach, positions->reach) : ORTHANT_NARROWS,
                                         positions->domain,
                                         index ? x->pool : NULL,
                                         {x, positions}});
}

/* Whether `x` holds costly work that only its one user needs. */
static bool worth_sinking(const ort_node *x, int depth) {
    if (!ort_is_map(x) || x->axis || x->uses > 1 || !depth) return false;
    bool worth = ort_ops[x->op].costly;
    for (int i = 0; i < ort_ops[x->op].operands; i++) worth = worth || worth_sinking(x->args[i], depth - 1);
    return worth;
}

/* Moves work from before a cut to after it, where fewer items are left. */
static ort_node *sink(ort_graph *g, const ort_node *x, ort_node *positions) {
    enum { LOOK_AHEAD = 6 };
    if (positions->reach > ORTHANT_SKIMS || !worth_sinking(x, LOOK_AHEAD)) return gather(g, x->rewritten, positions);
    ort_node model = {x->op, x->type, .domain = positions->domain};
    for (int i = 0; i < ort_ops[x->op].operands; i++) model.args[i] = sink(g, x->args[i], positions);
    return ort_graph_node(g, &model);
}

/* Sums over combinations, such as the px of three jets, need no copy of each term. */
static void fuse_sum(ort_node *sum) {
    const ort_node *left = sum->args[0], *right = sum->args[1];
    bool has_room = left->op == ORTHANT_GATHER || (left->op == ORTHANT_GATHER_SUM && !left->args[3]);
    if (!has_room || right->op != ORTHANT_GATHER || left->args[0] != right->args[0] ||
        right->args[1]->reach != ORTHANT_REPEATS)
        return;
    *sum = (ort_node){ORTHANT_GATHER_SUM, ORTHANT_FLOAT, .domain = sum->domain,
                      .args = {left->args[0], left->args[1], left->args[2]}};
    sum->args[left->args[2] ? 3 : 2] = right->args[1];
}

/* A four-vector is one load, where its parts are four. */
static void fuse_mass(ort_graph *g, ort_node *mass) {
    const ort_node *energy = mass->args[0];
    ort_node vectors = {ORTHANT_FOUR_VECTORS, ORTHANT_FLOAT};
    for (int i = 0; i < ORTHANT_MAX_OPERANDS; i++) {
        const ort_node *part = mass->args[i];
        if (part->op != ORTHANT_GATHER_SUM || memcmp(part->args + 1, energy->args + 1, 3 * sizeof(void *)) != 0) return;
        vectors.args[i] = part->args[0];
    }
    vectors.domain = energy->args[0]->domain;
    *mass = (ort_node){ORTHANT_MASS_OF_SUM, ORTHANT_FLOAT, .domain = mass->domain,
                       .args = {ort_graph_node(g, &vectors), energy->args[1], energy->args[2], energy->args[3]}};
}

static ort_node *rewritten(scheduler *s, ort_node *node) {
    (void)s;
    return node ? node->rewritten : NULL;
}

static ort_node *rewrite(scheduler *s, ort_node *node) {
    s->graph->at = node->at;
    if (node->axis || node->op == ORTHANT_AXIS || node->op == ORTHANT_VARIABLE ||
        (node->op == ORTHANT_ROW_NUMBER && s->on_grid))
        return ort_graph_node(s->graph, &(ort_node){ORTHANT_COLUMN, node->type, .domain = node->domain,
                                                    .value.i = s->make_stream(s->context, node)});
    if (node->op == ORTHANT_GATHER) return sink(s->graph, node->args[0], node->args[1]->rewritten);
    ort_node model = *node;
    model.domain = rewritten(s, node->domain);
    model.pool = rewritten(s, node->pool);
    for (int i = 0; i < ORTHANT_MAX_OPERANDS; i++) model.args[i] = rewritten(s, node->args[i]);
    if (model.op == ORTHANT_CELL_AT) model.value.i = s->make_stream(s->context, node);
    if (model.op == ORTHANT_FADD) fuse_sum(&model);
    if (model.op == ORTHANT_MASS) fuse_mass(s->graph, &model);
    return ort_graph_node(s->graph, &model);
}

void ort_program_finish(ort_program *program, ort_graph *g, ort_stream_maker make_stream, void *context) {
    scheduler s = {g, NULL, 0, make_stream, context, program->space.is_grid};
    schedule_all(&s, program);
    for (size_t i = 0; i < s.count; i++) s.order[i]->rewritten = rewrite(&s, s.order[i]);
    visit_roots(&s, program, rewritten);
    schedule_all(&s, program);
    program->nodes = s.order;
    program->node_count = s.count;
    for (size_t i = 0; i < s.count; i++)
        if (s.order[i]->op == ORTHANT_COLUMN || s.order[i]->op == ORTHANT_STATE)
            program->streams[s.order[i]->value.i].used = true;
}
