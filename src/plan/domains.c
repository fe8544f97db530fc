/* Domains, and the ways in which values move between them. */
#include "plan/memo.h"

/* A value moves down one domain at a time, so that work on it can be hoisted to any of them. Along a chain of many
 * filters, such as a cut-flow, it goes straight to the last domain whose level is a multiple of this. */
enum { STRIDE = 8 };

static ort_node *ancestor_at(const ort_node *domain, unsigned level) {
    while (domain->level > level) domain = domain->jump->level >= level ? domain->jump : domain->domain;
    return (ort_node *)domain;
}

bool ort_encloses(const ort_node *outer, const ort_node *inner) {
    return !outer || ancestor_at(inner, outer->level) == outer;
}

ort_node *ort_deeper(ort_node *a, ort_node *b) { return !a || (b && b->level > a->level) ? b : a; }

ort_node *ort_narrowest(ort_graph *g, ort_node *outer, ort_node *inner) {
    ort_node *narrowest = inner;
    if (!outer || !ort_encloses(outer, inner)) outer = g->rows;
    while (narrowest->base->level > outer->level) narrowest = narrowest->base->domain;
    return narrowest;
}

ort_node *ort_filter(ort_graph *g, ort_node *domain, ort_node *mask, ort_reach reach) {
    if (ort_is_int(mask, true)) return domain;
    return ort_graph_node(
        g, &(ort_node){ORTHANT_FILTER, ORTHANT_INDEX, reach, domain, .args = {ort_lift(g, mask, domain)}});
}

ort_node *ort_expand(ort_graph *g, ort_node *domain, ort_node *counts) {
    return ort_graph_node(
        g, &(ort_node){ORTHANT_EXPAND, ORTHANT_INDEX, ORTHANT_REPEATS, domain, .args = {ort_lift(g, counts, domain)}});
}

static ort_node *parents(ort_graph *g, ort_node *domain) {
    return ort_graph_node(g, &(ort_node){ORTHANT_PARENT, ORTHANT_INDEX, domain->reach, domain, domain->domain});
}

static ort_node *gather_exactly(ort_graph *g, ort_node *x, ort_node *positions) {
    x->gathered = true;
    return ort_graph_node(g, &(ort_node){ORTHANT_GATHER, x->type, .domain = positions->domain,
                                         .pool = x->type == ORTHANT_INDEX ? x->pool : NULL, .args = {x, positions}});
}

/* For each item of `inner`, the position of its ancestor in `outer`. The end whose level has fewer trailing zeros is
 * moved to a level that has more, so that many pairs of domains share the rest of the way. */
static ort_node *ancestors(ort_graph *g, ort_node *inner, ort_node *outer) {
    if (inner->domain == outer) return parents(g, inner);
    ort_node **known = &ort_memo_at(g, (ort_memo_key){ORTHANT_MEMO_ANCESTORS, inner, outer})->node;
    if (*known) return *known;
    unsigned step = 1U << __builtin_ctz(inner->level | outer->level);
    if (step == inner->level - outer->level) step /= 2;
    ort_node *between = ancestor_at(inner, outer->level & step ? outer->level + step : inner->level - step);
    ort_node *upper = ancestors(g, between, outer);
    return *known = gather_exactly(g, upper, ancestors(g, inner, between));
}

ort_node *ort_lift(ort_graph *g, ort_node *x, ort_node *domain) {
    if (!x->domain || x->domain == domain) return x;
    ort_node *from = ort_deeper(x->domain, domain->base);
    if (domain->level % STRIDE || domain->level - from->level <= STRIDE) from = domain->domain;
    ort_node *above = ort_lift(g, x, from);
    return gather_exactly(g, above, ancestors(g, domain, from));
}

/* For each item of `pool`, the position of its ancestor in `home`. */
static ort_node *owners(ort_graph *g, ort_node *pool, ort_node *home) {
    return ort_lift(g, parents(g, ancestor_at(pool, home->level + 1)), pool);
}

ort_node *ort_reduce(ort_graph *g, ort_reduction how, ort_node *x, ort_node *pool, ort_node *home) {
    bool position = how >= ORTHANT_REDUCE_FARGMIN;
    return ort_graph_node(g, &(ort_node){ORTHANT_REDUCE,
                                         position ? ORTHANT_INDEX : x->type,
                                         position ? ORTHANT_PICKS : ORTHANT_NARROWS,
                                         home,
                                         position ? pool : NULL,
                                         {ort_lift(g, x, pool), owners(g, pool, home)},
                                         {.i = how}});
}

ort_node *ort_widen(ort_graph *g, ort_node *x, ort_node *outer) {
    while (x->op == ORTHANT_GATHER && x->args[1]->lifts && x->domain->level > outer->level) x = x->args[0];
    if (!x->domain || x->domain->level <= outer->level) return x;
    return ort_reduce(g, x->type == ORTHANT_BOOL ? ORTHANT_REDUCE_FIRST_BOOL : ORTHANT_REDUCE_FIRST, x, x->domain,
                      outer);
}

ort_node *ort_reached(ort_graph *g, ort_node *inner, ort_node *outer) {
    if (inner == outer) return ort_bool(g, true);
    /* Far down, the items that are left mark their ancestors, so that the masks between need not be kept. The first
     * masks still take part, since an index can search for those. */
    bool is_far = inner->level - outer->level > STRIDE;
    ort_node *above = ort_reached(g, is_far ? ancestor_at(inner, outer->level + STRIDE) : inner->domain, outer);
    return ORTHANT_APPLY(g, outer, ORTHANT_AND, above,
                         is_far ? ort_reduce(g, ORTHANT_REDUCE_FIRST_BOOL, ort_bool(g, true), inner, outer)
                                : ort_widen(g, inner->args[0], outer));
}

ort_node *ort_gather(ort_graph *g, ort_node *x, ort_node *positions) {
    /* Positions never leave their row, so a value of the row needs no moving. */
    bool of_row = !x->domain || ort_narrowest(g, g->rows, x->domain) == x->domain;
    if (of_row && ort_encloses(x->domain, positions->domain)) return x;
    return gather_exactly(g, ort_lift(g, x, positions->pool), positions);
}

ort_node *ort_position(ort_graph *g, ort_node *domain, ort_node *ints, ort_node *pool) {
    return ort_graph_node(
        g, &(ort_node){ORTHANT_POSITION, ORTHANT_INDEX, ORTHANT_PICKS, domain, pool, {ort_lift(g, ints, domain)}});
}

ort_node *ort_span(ort_graph *g, ort_node *expansion, ort_node *starts, ort_node *pool, ort_reach reach) {
    return ort_graph_node(
        g, &(ort_node){ORTHANT_SPAN, ORTHANT_INDEX, reach, expansion, pool, {ort_lift(g, starts, expansion->domain)}});
}

ort_node *ort_offsets(ort_graph *g, ort_node *pool, ort_node *home) {
    ort_node *own =
        ort_graph_node(g, &(ort_node){ORTHANT_OFFSETS, ORTHANT_INDEX, .domain = pool->domain, .pool = pool});
    if (pool->domain == home) return own;
    ort_node **known = &ort_memo_at(g, (ort_memo_key){ORTHANT_MEMO_OFFSETS, pool, home})->node;
    if (*known) return *known;
    return *known = ort_graph_node(g, &(ort_node){ORTHANT_NEST, ORTHANT_INDEX, .domain = home, .pool = pool,
                                                  .args = {own, ort_offsets(g, pool->domain, home)}});
}

ort_node *ort_starts(ort_graph *g, ort_node *pool, ort_node *home) {
    return ORTHANT_APPLY(g, home, ORTHANT_INDEX_TO_INT, ort_offsets(g, pool, home));
}

ort_node *ort_counts(ort_graph *g, ort_node *pool, ort_node *home) {
    if (pool->domain == home)
        return pool->op == ORTHANT_EXPAND ? pool->args[0] : ORTHANT_APPLY(g, home, ORTHANT_BOOL_TO_INT, pool->args[0]);
    return ort_graph_node(
        g, &(ort_node){ORTHANT_COUNT_OF, ORTHANT_INT, .domain = home, .args = {ort_offsets(g, pool, home)}});
}

static ort_node *unlifted(ort_node *x) {
    while (x->op == ORTHANT_GATHER && x->args[1]->lifts) x = x->args[0];
    return x;
}

/* `test` as `*x >= *least`, if it has such a form. */
static bool as_lower_bound(ort_node *test, ort_node **x, int64_t *least) {
    test = unlifted(test);
    bool strict = test->op == ORTHANT_IGT;
    if ((!strict && test->op != ORTHANT_IGE && test->op != ORTHANT_IEQ) || !ort_is_constant(test->args[1]) ||
        ort_is_int(test->args[1], INT64_MAX))
        return false;
    *x = unlifted(test->args[0]);
    *least = test->args[1]->value.i + strict;
    return true;
}

bool ort_is_implied(const ort_node *domain, ort_node *at_least) {
    enum { MOST_SEARCHED = 64 }; /* to miss one costs only a filter that keeps everything */
    ort_node *x, *known;
    int64_t least, known_least;
    if (!as_lower_bound(at_least, &x, &least)) return false;
    for (int i = 0; domain && i < MOST_SEARCHED; i++, domain = domain->domain)
        if (domain->op == ORTHANT_FILTER && as_lower_bound(domain->args[0], &known, &known_least) && known == x &&
            known_least >= least)
            return true;
    return false;
}
