/* Element-wise nodes: folded if they can be, and otherwise placed where they cost least. */
#include <string.h>

#include "plan/graph.h"

static ort_type result_type(ort_map_op op, ort_node *const *args) {
    return op == ORTHANT_SELECT ? args[1]->type : ort_ops[op].type;
}

/* The kernels themselves fold, so a constant has the bits that a row would. */
static ort_node *fold(ort_graph *g, ort_map_op op, ort_node *const *args) {
    const void *operands[ORTHANT_MAX_OPERANDS];
    for (int i = 0; i < ort_ops[op].operands; i++) {
        if (!ort_is_constant(args[i])) return NULL;
        operands[i] = &args[i]->value;
    }
    ort_scalar value = {0};
    ort_kernels_baseline()->map[op](1, &value, operands);
    return ort_constant(g, result_type(op, args), value);
}

static ort_node *negate(ort_graph *g, ort_node *domain, ort_node *x) {
    static const ort_map_op opposites[][2] = {
        {ORTHANT_ILT, ORTHANT_IGE}, {ORTHANT_ILE, ORTHANT_IGT}, {ORTHANT_IEQ, ORTHANT_INE}, {ORTHANT_FEQ, ORTHANT_FNE}};
    for (size_t i = 0; i < ORTHANT_COUNT(opposites); i++)
        for (int side = 0; side < 2; side++)
            if (x->op == (int)opposites[i][side])
                return ORTHANT_APPLY(g, domain, opposites[i][!side], x->args[0], x->args[1]);
    return x->op == ORTHANT_NOT ? x->args[0] : NULL;
}

static ort_node *select_bools(ort_graph *g, ort_node *domain, ort_node *test, ort_node *yes, ort_node *no) {
    if (ort_is_constant(yes))
        return yes->value.i ? ORTHANT_APPLY(g, domain, ORTHANT_OR, test, no)
                            : ORTHANT_APPLY(g, domain, ORTHANT_AND, ORTHANT_APPLY(g, domain, ORTHANT_NOT, test), no);
    return ort_is_int(no, false) ? ORTHANT_APPLY(g, domain, ORTHANT_AND, test, yes) : NULL;
}

/* Only identities that hold for every bit pattern. A constant, if there is one, is `b`. */
static ort_node *simplify(ort_graph *g, ort_node *domain, ort_map_op op, ort_node *a, ort_node *b, ort_node *c) {
    switch (op) {
    case ORTHANT_AND: return a == b || ort_is_int(b, true) ? a : ort_is_constant(b) ? b : NULL;
    case ORTHANT_OR: return a == b || ort_is_int(b, false) ? a : ort_is_constant(b) ? b : NULL;
    case ORTHANT_NOT: return negate(g, domain, a);
    case ORTHANT_SELECT:
    case ORTHANT_SELECT_BOOL:
        if (b == c || ort_is_constant(a)) return b == c || a->value.i ? b : c;
        return op == ORTHANT_SELECT_BOOL ? select_bools(g, domain, a, b, c) : NULL;
    case ORTHANT_IADD:
    case ORTHANT_ISUB: return ort_is_int(b, 0) ? a : NULL;
    case ORTHANT_IMUL: return ort_is_int(b, 1) ? a : NULL;
    case ORTHANT_FMUL: return ort_is_constant(b) && b->value.f == 1 ? a : NULL;
    case ORTHANT_IMIN:
    case ORTHANT_IMAX: return a == b ? a : NULL;
    case ORTHANT_IEQ:
    case ORTHANT_INE: return a == b ? ort_bool(g, op == ORTHANT_IEQ) : NULL;
    case ORTHANT_FAULT: return ort_is_int(a, false) ? ort_int(g, 0) : NULL;
    case ORTHANT_FIRST_FAULT:
        return a == b || (a->op == ORTHANT_FIRST_FAULT && (a->args[0] == b || a->args[1] == b)) ? a : NULL;
    default: return NULL;
    }
}

/* If the operands are all gathered by the same positions, gives those and the operation on their sources. */
static ort_node *peel(const ort_node *outer, ort_node *inner) {
    ort_node *positions = NULL;
    *inner = *outer;
    for (int i = 0; i < ORTHANT_MAX_OPERANDS && outer->args[i]; i++) {
        const ort_node *arg = outer->args[i];
        if (ort_is_constant(arg)) continue;
        if (arg->op != ORTHANT_GATHER || (positions && arg->args[1] != positions)) return NULL;
        positions = arg->args[1];
        inner->args[i] = arg->args[0];
        inner->domain = positions->pool;
    }
    return positions;
}

/* f(x[i]) is f(x)[i]. That pays if the positions repeat items, or if f(x) is there already: so a jet's px is
 * computed for each jet and not each triplet, and a row's values outside its loops. NULL to stay put. */
static ort_node *hoist(ort_graph *g, const ort_node *model, bool narrowed, bool picked, int depth) {
    enum { MOST_LAYERS = 24 }; /* a list that is cut again and again has a layer for each time */
    ort_node inner, *positions = depth < MOST_LAYERS ? peel(model, &inner) : NULL;
    if (!positions) return NULL;
    bool costly = ort_ops[model->op].costly;
    ort_reach reach = positions->reach;
    picked |= reach == ORTHANT_PICKS;
    narrowed = reach != ORTHANT_REPEATS && (narrowed || costly || reach != ORTHANT_SKIMS);
    ort_node *source = ort_graph_find(g, &inner);
    if (source && !costly && !source->gathered) source = NULL;
    if (!source) source = hoist(g, &inner, narrowed, picked, depth + 1);
    if (!source && !picked && !narrowed) source = ort_graph_node(g, &inner);
    if (!source || positions->lifts) return source;
    return ort_gather(g, source, positions);
}

ort_node *ort_apply(ort_graph *g, ort_node *domain, ort_map_op op, ort_node *const operands[ORTHANT_MAX_OPERANDS]) {
    ort_node model = {(int)op, result_type(op, operands), .domain = domain}, **args = model.args,
             *node = fold(g, op, operands);
    if (node) return node;
    memcpy(args, operands, sizeof model.args);
    if (ort_common_axis(operands)) model.domain = domain = g->rows;
    /* AND and OR keep their order, in which the second operand may go unread. */
    bool lazy = op == ORTHANT_AND || op == ORTHANT_OR;
    if (ort_ops[op].mirror && ort_is_constant(args[0])) {
        op = ort_ops[op].mirror;
        model.op = (int)op;
        args[0] = operands[1];
        args[1] = operands[0];
    }
    if ((node = simplify(g, domain, op, args[0], args[1], args[2]))) return node;
    for (int i = 0; i < ort_ops[op].operands; i++) args[i] = ort_lift(g, args[i], domain);
    if (!lazy && ort_ops[op].mirror == op && !ort_is_constant(args[1])) {
        ort_node swapped = model;
        swapped.args[0] = args[1];
        swapped.args[1] = args[0];
        if ((node = ort_graph_find(g, &swapped))) return node;
    }
    node = hoist(g, &model, false, false, 0);
    return node ? node : ort_graph_node(g, &model);
}

ort_node *ort_look_up_as(ort_graph *g, ort_node *domain, ort_node *index, ort_node *table, ort_type type) {
    if (ort_is_constant(index))
        return ort_constant(g, type, fold(g, ORTHANT_LOOKUP, (ort_node *[]){index, table})->value);
    if (index->axis) domain = g->rows;
    return ort_graph_node(
        g, &(ort_node){ORTHANT_LOOKUP, type, .domain = domain, .args = {ort_lift(g, index, domain), table}});
}
