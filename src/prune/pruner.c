#include "prune/pruner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/order.h"
#include "prune/cell_intervals.h"
#include "prune/confine.h"

/* `learn` recurses along the longest chain of operations. What needs much stack and does not recurse stays out of it.
 */
#define OUT_OF_LINE __attribute__((noinline))

static void learn(ort_pruner *p, const ort_node *node);

static inline ort_interval interval_of(ort_pruner *p, const ort_node *node) {
    if (p->known[node->slot].visit != p->visit) learn(p, node);
    return p->known[node->slot].interval;
}

ort_status ort_pruner_init(ort_pruner *pruner, const ort_program *program, bool enabled, ort_error *err) {
    *pruner = (ort_pruner){program, enabled, .known = calloc(program->node_count, sizeof *pruner->known)};
    if (pruner->known && (pruner->domains = calloc(program->node_count, sizeof *pruner->domains))) return ORTHANT_OK;
    free(pruner->known);
    pruner->known = NULL;
    return ort_no_memory(err);
}

void ort_pruner_free(ort_pruner *pruner) {
    free(pruner->known);
    free(pruner->domains);
}

void ort_pruner_enter(ort_pruner *pruner, const ort_orthant *orthant) {
    pruner->orthant = orthant;
    pruner->of_one_cell = false;
    pruner->visit++;
}

void ort_pruner_assume(ort_pruner *pruner, const ort_node *node, ort_interval interval) {
    pruner->known[node->slot] = (struct ort_known){pruner->visit, interval};
    pruner->of_one_cell = true;
}

static const ort_abstract *abstract_of(const ort_pruner *p, const ort_node *column) {
    return &p->orthant->entries[column->value.i]->abstract;
}

static bool has_gaps(const ort_pruner *p, const ort_node *column) {
    return ort_abstract_has_gaps(abstract_of(p, column),
                                 p->program->streams[column->value.i].level ? 0 : p->orthant->described);
}

/* What is not present reads as 0; but a null float, and on a grid any missing one, as NaN. */
static ort_interval stored_interval(const ort_pruner *p, ort_type type, ort_abstract a, uint64_t rows, bool on_grid) {
    ort_interval zero = ort_interval_of_one(type, (ort_scalar){0}),
                 nan = ort_interval_of_one(ORTHANT_FLOAT, (ort_scalar){.f = NAN});
    bool floats = type == ORTHANT_FLOAT;
    if (floats) ort_abstract_to_floats(&a);
    else if (a.floats) return ort_interval_of_any(type);
    ort_interval range = ort_interval_widen((ort_interval){a.min, a.max, false}, p->of_originals ? a.error : 0);
    if (!ort_abstract_known(&a)) range = floats && (a.values || on_grid) ? nan : zero;
    range.may_be_nan |= floats && (a.nans || a.nulls);
    if (floats) a.nulls = 0;
    return ort_abstract_has_gaps(&a, rows) ? ort_interval_union(type, range, floats && on_grid ? nan : zero) : range;
}

static ort_interval table_interval(ort_type type, const void *table, size_t start, size_t count) {
    if (!table) return ort_ints_between((int64_t)start, (int64_t)(start + count - 1));
    if (type == ORTHANT_BOOL)
        return ort_ints_between(!memchr((const uint8_t *)table + start, 0, count),
                                memchr((const uint8_t *)table + start, 1, count) != NULL);
    const ort_scalar *values = (const ort_scalar *)table + start;
    ort_interval range = ort_interval_of_one(type, values[0]);
    for (size_t i = 1; i < count; i++) range = ort_interval_union(type, range, ort_interval_of_one(type, values[i]));
    return range;
}

/* Neighbouring nodes mostly share their range along all dimensions but one. */
static ort_interval axis_interval(ort_pruner *p, const ort_node *node, const ort_along *along) {
    struct ort_known *known = &p->known[node->slot];
    uint64_t start = p->orthant->box.start[along->dimension], count = p->orthant->box.size[along->dimension];
    if (known->start == start && known->count == count) return known->interval;
    known->start = start;
    known->count = count;
    return table_interval(node->type, along->table, start, count);
}

OUT_OF_LINE static ort_interval stream_interval(ort_pruner *p, const ort_node *node) {
    const ort_program_stream *stream = &p->program->streams[node->value.i];
    switch (stream->source) {
    case ORTHANT_FROM_TREE:
        return stored_interval(p, node->type, *abstract_of(p, node), stream->level ? 0 : p->orthant->described,
                               p->program->space.is_grid);
    case ORTHANT_FROM_AXIS: return axis_interval(p, node, stream->along);
    case ORTHANT_FROM_POSITION: return ort_interval_of_any(node->type);
    default: return stored_interval(p, node->type, stream->column->streams->root.abstract, UINT64_MAX, true);
    }
}

static int64_t times(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static ort_interval items_below(ort_pruner *p, ort_interval above, const ort_node *pool) {
    if (!above.high.i) return above;
    ort_interval own = interval_of(p, pool->args[0]);
    return ort_ints_between(times(above.low.i, ORTHANT_MAX(own.low.i, 0)),
                            times(above.high.i, ORTHANT_MAX(own.high.i, 0)));
}

/* A domain's own interval is its items for each row. */
ort_interval ort_prune_items(ort_pruner *p, const ort_node *pool, const ort_node *home) {
    if (pool == home || pool->op == ORTHANT_ROWS) return ort_ints_between(1, 1);
    if (home->op == ORTHANT_ROWS) return items_below(p, interval_of(p, pool->domain), pool);
    if (pool->domain == home) return items_below(p, ort_ints_between(1, 1), pool);
    struct ort_known_domain *known = &p->domains[pool->slot];
    if (known->items_visit != p->visit || known->home != home) {
        known->items = items_below(p, ort_prune_items(p, pool->domain, home), pool);
        known->items_visit = p->visit;
        known->home = home;
    }
    return known->items;
}

OUT_OF_LINE static ort_interval sum_interval(const ort_node *node, ort_interval count, ort_interval x) {
    ort_type type = node->type;
    if (type == ORTHANT_INT) return ort_interval_apply(ORTHANT_IMUL, type, type, (ort_interval[]){count, x});
    /* A sum of n terms is off by less than n roundings of the largest that it could be. */
    double n = (double)count.high.i, slack = n * n * fmax(fabs(x.low.f), fabs(x.high.f)) * 0x1p-50;
    if (!isfinite(slack)) return ort_interval_of_any(type);
    ort_interval sum =
        ort_interval_apply(ORTHANT_FMUL, type, type, (ort_interval[]){{{.f = (double)count.low.i}, {.f = n}}, x});
    return (ort_interval){{.f = sum.low.f - slack}, {.f = sum.high.f + slack}, sum.may_be_nan};
}

static ort_interval reduction_interval(ort_pruner *p, const ort_node *node) {
    ort_reduction how = (ort_reduction)node->value.i;
    if (how >= ORTHANT_REDUCE_FARGMIN || how == ORTHANT_REDUCE_FPROD || how == ORTHANT_REDUCE_IPROD)
        return ort_interval_of_any(node->type);
    ort_interval count = ort_prune_items(p, node->args[1]->domain, node->domain);
    ort_interval of_none = ort_interval_of_one(node->type, (ort_scalar){.f = how == ORTHANT_REDUCE_FMIN   ? INFINITY
                                                                             : how == ORTHANT_REDUCE_FMAX ? -INFINITY
                                                                                                          : 0});
    if (!count.high.i) return of_none;
    ort_interval x = interval_of(p, node->args[0]);
    if (how == ORTHANT_REDUCE_FSUM || how == ORTHANT_REDUCE_ISUM) return sum_interval(node, count, x);
    return count.low.i ? x : ort_interval_union(node->type, x, of_none);
}

/* False unless each operand is one value. An interval has only the hash of a string. */
OUT_OF_LINE static bool apply_to_one(const ort_node *node, const ort_interval *operands, ort_interval *out) {
    ort_scalar values[ORTHANT_MAX_OPERANDS + 1][ORTHANT_PADDING / sizeof(ort_scalar)];
    for (int i = 0; i < ort_ops[node->op].operands; i++) {
        ort_interval x = operands[i];
        bool is_nan = node->args[i]->type == ORTHANT_FLOAT && x.low.f > x.high.f;
        if (node->args[i]->type == ORTHANT_STR || (!is_nan && (x.low.i != x.high.i || x.may_be_nan))) return false;
        *values[i + 1] = is_nan ? (ort_scalar){.f = NAN} : x.low;
    }
    ort_kernels_best()->map[node->op](1, values, (const void *[]){values[1], values[2], values[3], values[4]});
    *out = ort_interval_of_one(node->type, ort_scalar_at(node->type, values, 0));
    return true;
}

static ort_interval map_interval(ort_pruner *p, const ort_node *node) {
    ort_interval operands[ORTHANT_MAX_OPERANDS];
    operands[0] = interval_of(p, node->args[0]);
    if (node->op == ORTHANT_AND && !operands[0].high.i) return operands[0];
    for (int i = 1; i < ort_ops[node->op].operands; i++) operands[i] = interval_of(p, node->args[i]);
    if (p->of_one_cell && apply_to_one(node, operands, operands)) return operands[0];
    if (p->of_one_cell && ort_cell_interval(node, operands, operands)) return operands[0];
    return ort_interval_apply((ort_map_op)node->op, node->type, node->args[0]->type, operands);
}

static ort_interval compute(ort_pruner *p, const ort_node *node) {
    const ort_box *box = &p->orthant->box;
    switch (node->op) {
    case ORTHANT_CONSTANT: return ort_interval_of_one(node->type, node->value);
    case ORTHANT_COLUMN:
    case ORTHANT_CELL_AT: return stream_interval(p, node);
    case ORTHANT_STATE:
        return ort_ints_between(ORTHANT_PRESENT, has_gaps(p, node) ? ORTHANT_OVERSIZE : ORTHANT_PRESENT);
    case ORTHANT_ROW_NUMBER:
        return ort_ints_between((int64_t)box->start[0], (int64_t)(box->start[0] + box->size[0] - 1));
    case ORTHANT_GATHER: return interval_of(p, node->args[0]);
    case ORTHANT_COUNT_OF: return ort_prune_items(p, node->args[0]->pool, node->domain);
    case ORTHANT_ROWS:
    case ORTHANT_FILTER:
    case ORTHANT_EXPAND: return ort_prune_items(p, node, p->program->nodes[0]);
    case ORTHANT_REDUCE: return reduction_interval(p, node);
    default: return ort_is_map(node) ? map_interval(p, node) : ort_interval_of_any(node->type);
    }
}

static void learn(ort_pruner *p, const ort_node *node) {
    const ort_program *program = p->program;
    ort_prefetch_node_after(program, node->slot);
    const ort_confinement *leaves = p->findings && p->findings->confined ? p->findings->confined[node->slot] : NULL;
    bool is_nothing = leaves && !p->of_originals && ort_is_ruled_out(&program->space.layout, leaves, &p->orthant->box);
    if (is_nothing) p->known[node->slot].count = 0; /* an axis's interval is lost */
    p->known[node->slot].interval = is_nothing ? ort_ints_between(0, 0) : compute(p, node);
    p->known[node->slot].visit = p->visit;
}

ort_interval ort_prune_range(ort_pruner *pruner, const ort_node *node) {
    return pruner->enabled ? interval_of(pruner, node) : ort_interval_of_any(node->type);
}

ort_verdict ort_prune_truth(ort_pruner *pruner, const ort_node *mask) {
    ort_interval truth = ort_prune_range(pruner, mask);
    return truth.low.i ? ORTHANT_ALWAYS : truth.high.i ? ORTHANT_UNKNOWN : ORTHANT_NEVER;
}

bool ort_may_fail(ort_pruner *pruner, const ort_check *check) {
    if (!pruner->enabled) return true;
    if (!interval_of(pruner, check->domain).high.i) return false;
    ort_interval fault = interval_of(pruner, check->fault);
    return fault.low.i || fault.high.i;
}

ort_verdict ort_prune_reach(ort_pruner *pruner) {
    const ort_program *program = pruner->program;
    bool may_reach = false;
    for (size_t i = 0; i < program->sink_count; i++) {
        ort_interval items = interval_of(pruner, program->sinks[i].domain);
        if (items.low.i) return ORTHANT_ALWAYS;
        may_reach |= items.high.i != 0;
    }
    for (size_t i = 0; i < program->check_count && !may_reach; i++)
        may_reach = ort_may_fail(pruner, &program->checks[i]);
    return may_reach ? ORTHANT_UNKNOWN : ORTHANT_NEVER;
}

/* The outermost domain that has the same items. */
static const ort_node *unfiltered(ort_pruner *p, const ort_node *domain) {
    if (domain->op != ORTHANT_FILTER || ort_prune_truth(p, domain->args[0]) != ORTHANT_ALWAYS) return domain;
    struct ort_known_domain *known = &p->domains[domain->slot];
    if (known->unfiltered_visit != p->visit) known->unfiltered = unfiltered(p, domain->domain);
    known->unfiltered_visit = p->visit;
    return known->unfiltered;
}

static bool moves_nothing(ort_pruner *p, const ort_node *positions) {
    return positions->lifts && unfiltered(p, positions->domain)->level <= positions->pool->level;
}

/* The abstract of the column that `x` is, whole; or NULL. */
static const ort_abstract *whole_column(ort_pruner *p, const ort_node *x) {
    while (x->op == ORTHANT_INT_TO_FLOAT || x->op == ORTHANT_BOOL_TO_INT ||
           (x->op == ORTHANT_GATHER && moves_nothing(p, x->args[1])))
        x = x->args[0];
    if (x->op != ORTHANT_COLUMN || p->program->streams[x->value.i].source != ORTHANT_FROM_TREE) return NULL;
    return has_gaps(p, x) || p->orthant->entries[x->value.i]->shared_levels ? NULL : abstract_of(p, x);
}

/* In a loop over coarse cells: see ort_loop_space. */
static bool needs_coarse_cells(ort_pruner *p, const ort_sink *sink, ort_answer *out) {
    const ort_result_spec *spec = &p->program->results[sink->result];
    const ort_box *box = &p->orthant->box;
    if (!spec->value_count) {
        out->count = 1;
        for (unsigned d = 0; d < spec->space->rank; d++) {
            const uint64_t *edges = spec->space->dimensions[d].edges;
            out->count *= edges ? edges[box->start[d] + box->size[d]] - edges[box->start[d]] : box->size[d];
        }
        return false;
    }
    const ort_input *value = &sink->inputs[ort_key_inputs(spec)];
    const ort_abstract *sums = whole_column(p, value[0].node), *counts = whole_column(p, value[1].node);
    if (!sums || !counts) return true;
    out->count = (uint64_t)counts->sum;
    out->sum = sums->sum;
    return false;
}

bool ort_needs_data(ort_pruner *pruner, const ort_sink *sink, ort_answer *out) {
    const ort_result_spec *spec = &pruner->program->results[sink->result];
    const ort_box *box = &pruner->orthant->box;
    *out = (ort_answer){0};
    if (!pruner->enabled) return true;
    if (!interval_of(pruner, sink->domain).high.i) return false;
    if (!ort_result_kinds[spec->kind].is_sum || (spec->key_count && !spec->lattice) || spec->weighted) return true;
    const ort_node *domain = unfiltered(pruner, sink->domain);
    if (spec->lattice &&
        (domain->op != ORTHANT_ROWS || !ort_lattice_group(spec->lattice, spec->space->rank, box, &out->group)))
        return true;
    out->reached = true;
    if (spec->space->is_reduced) return domain->op != ORTHANT_ROWS || needs_coarse_cells(pruner, sink, out);
    out->count = box->cells;
    if (!spec->value_count && domain->op == ORTHANT_ROWS) return false;
    const ort_abstract *column = NULL;
    if (spec->value_count) column = whole_column(pruner, sink->inputs[ort_key_inputs(spec)].node);
    else if (domain->op == ORTHANT_EXPAND) column = whole_column(pruner, domain->args[0]);
    /* Counts may be any ints, and a float holds their sum only so far. */
    if (!column || (!spec->value_count && (column->min.i < 0 || column->sum >= 0x1p53))) return true;
    out->count = spec->value_count ? ort_abstract_known(column) : (uint64_t)column->sum;
    out->sum = column->sum;
    out->error = pruner->of_originals ? column->error : 0;
    return false;
}

bool ort_must_read(ort_pruner *pruner) {
    const ort_program *program = pruner->program;
    for (size_t i = 0; i < program->sink_count; i++)
        if (ort_needs_data(pruner, &program->sinks[i], &(ort_answer){0})) return true;
    for (size_t i = 0; i < program->check_count; i++)
        if (ort_may_fail(pruner, &program->checks[i])) return true;
    return false;
}
