/* A leaf is cut where a condition on a coordinate or a group changes, so that the pieces have exact counts. The sum in
 * the abstract then limits the mean of any part of the leaf. */
#include "prune/leaf_bounds.h"

enum {
    MOST_PIECES = 256,
    MOST_CUTS = 64, /* that narrow a range; to leave out the earlier ones only widens a bound */
};

typedef struct sharing {
    ort_pruner *pruner;
    const ort_sink *sink;
    ort_tally *tally;
    ort_orthant leaf, piece;
    size_t pieces, count;
    ort_leaf_bounds all_bounds[MOST_PIECES];
} sharing;

static const ort_node *unmoved(const ort_node *x) {
    while (x->op == ORTHANT_GATHER || x->op == ORTHANT_INT_TO_FLOAT) x = x->args[0];
    return x;
}

/* The stored column of which `x` is a subset; or NULL. */
static const ort_node *filtered_column(const sharing *job, const ort_node *x) {
    while (x->op == ORTHANT_INT_TO_FLOAT || (x->op == ORTHANT_GATHER && ort_only_filters(x->args[1]))) x = x->args[0];
    return x->op == ORTHANT_COLUMN && job->pruner->program->streams[x->value.i].source == ORTHANT_FROM_TREE ? x : NULL;
}

/* NULL unless it describes exactly the column's items in this leaf. */
static const ort_abstract *own_abstract(const sharing *job, const ort_node *column) {
    const ort_entry *entry = column ? job->leaf.entries[column->value.i] : NULL;
    if (!entry || entry->shared_levels) return NULL;
    return ort_abstract_has_gaps(&entry->abstract,
                                 job->pruner->program->streams[column->value.i].level ? 0 : job->leaf.box.cells)
               ? NULL
               : &entry->abstract;
}

static ort_between items_of(const sharing *job, const ort_node *domain) {
    if (domain->op == ORTHANT_ROWS) return (ort_between){(double)job->piece.box.cells, (double)job->piece.box.cells};
    const ort_node *home = domain->op == ORTHANT_FILTER ? domain->base : domain->domain;
    ort_interval each = domain->op == ORTHANT_FILTER ? ort_prune_items(job->pruner, domain, home)
                                                     : ort_prune_range(job->pruner, domain->args[0]);
    ort_between above = items_of(job, home);
    ort_between items =
        ort_between_product(above, (ort_between){fmax((double)each.low.i, 0), fmax((double)each.high.i, 0)});
    const ort_abstract *lengths =
        domain->op == ORTHANT_EXPAND ? own_abstract(job, filtered_column(job, domain->args[0])) : NULL;
    if (!lengths || lengths->min.i < 0 || lengths->sum >= 0x1p53) return items;
    return (ort_between){fmax(items.low, lengths->sum - ((double)lengths->values - above.low) * (double)lengths->max.i),
                         fmin(items.high, lengths->sum)};
}

/* Narrows a column's range by the cuts on it that `mask` makes. */
static void apply_cuts(const sharing *job, const ort_node *mask, const ort_node *column, ort_interval *range) {
    if (mask->op == ORTHANT_AND)
        for (int i = 0; i < 2; i++) apply_cuts(job, mask->args[i], column, range);
    if (!ort_is_cut(mask->op) || !ort_is_constant(mask->args[1]) || filtered_column(job, mask->args[0]) != column)
        return;
    range->may_be_nan = false;
    if (ort_is_upper_cut(mask->op)) range->high.f = fmin(range->high.f, mask->args[1]->value.f);
    else range->low.f = fmax(range->low.f, mask->args[1]->value.f);
}

static ort_interval range_of(const sharing *job, const ort_node *x) {
    ort_interval range = ort_prune_range(job->pruner, x);
    const ort_node *column = filtered_column(job, x);
    const ort_node *domain = job->sink->domain;
    for (int i = 0; column && domain->op == ORTHANT_FILTER && i < MOST_CUTS; i++, domain = domain->domain)
        apply_cuts(job, domain->args[0], column, &range);
    return range;
}

/* The most that can be NaN, of `items` entries. */
static double most_missing(const sharing *job, const ort_node *x, ort_interval range, double items) {
    const ort_abstract *stored = own_abstract(job, filtered_column(job, x));
    return !range.may_be_nan ? 0 : stored ? fmin((double)stored->nans, items) : items;
}

/* Group 0 takes what has a NaN for a key. `*items` falls where only some may have. */
static bool find_group(const sharing *job, ort_between *items, uint32_t *group) {
    const ort_result_spec *spec = job->tally->spec;
    *group = 0;
    if (spec->lattice) return ort_lattice_group(spec->lattice, spec->space->rank, &job->piece.box, group);
    ort_scalar key[ORTHANT_MAX_KEYS];
    for (size_t k = 0; k < spec->key_count; k++) {
        const ort_node *node = job->sink->inputs[k].node;
        ort_interval range = ort_prune_range(job->pruner, node);
        bool floats = node->type == ORTHANT_FLOAT;
        if (floats && range.low.f > range.high.f) return true;
        if (floats ? range.low.f != range.high.f : range.low.i != range.high.i) return false;
        if (node->type == ORTHANT_STR && !ort_is_constant(unmoved(node))) return false; /* abstracts hold only hashes */
        key[k] = node->type == ORTHANT_STR ? unmoved(node)->value
                 : floats                  ? (ort_scalar){.f = range.low.f + 0.0}
                                           : range.low;
        if (range.may_be_nan) items->low = 0;
    }
    if (spec->key_count) *group = ort_groups_find_one(&job->tally->groups, key, job->tally->trap);
    return true;
}

static bool bound_piece(sharing *job) {
    const ort_result_spec *spec = job->tally->spec;
    /* For a whole leaf, what the pruner has learnt for the other sinks still holds. */
    if (job->piece.box.cells < job->leaf.box.cells) ort_pruner_enter(job->pruner, &job->piece);
    ort_between items = items_of(job, job->sink->domain);
    uint32_t group;
    if (items.high == 0) return true;
    if (!find_group(job, &items, &group)) return false;
    if (spec->key_count && !group) return true;
    ort_leaf_bounds leaf_bounds = {group, .count = items, .weight = {1, 1}};
    for (size_t i = 0; i < spec->value_count + spec->weighted; i++) {
        const ort_node *x = job->sink->inputs[ort_key_inputs(spec) + i].node;
        ort_interval range = range_of(job, x);
        *(i < spec->value_count ? &leaf_bounds.values[i] : &leaf_bounds.weight) =
            (ort_between){range.low.f, range.high.f};
        leaf_bounds.missing.high = fmin(leaf_bounds.missing.high + most_missing(job, x, range, items.high), items.high);
        if (range.low.f > range.high.f) leaf_bounds.count.high = 0;
        const ort_abstract *stored = own_abstract(job, filtered_column(job, x));
        double numbers = range.low.f > range.high.f ? 0 : stored ? (double)ort_abstract_known(stored) : INFINITY;
        leaf_bounds.missing.low = fmax(leaf_bounds.missing.low, items.low - numbers);
    }
    leaf_bounds.count.low = fmin(fmax(items.low - leaf_bounds.missing.high, 0), leaf_bounds.count.high);
    size_t same = 0;
    while (same < job->count && job->all_bounds[same].group != group) same++;
    if (same == job->count) job->all_bounds[job->count++] = leaf_bounds;
    else ort_leaf_bounds_merge(&job->all_bounds[same], &leaf_bounds);
    return true;
}

static bool changes_at(const sharing *job, unsigned d, uint64_t step) {
    const ort_program *program = job->pruner->program;
    const ort_lattice *lattice = job->tally->spec->lattice;
    bool changes = lattice && lattice->terms[d] && lattice->terms[d][step] != lattice->terms[d][step - 1];
    for (const ort_program_stream *s = program->streams; s < program->streams + program->stream_count; s++)
        if (s->source == ORTHANT_FROM_AXIS && s->type == ORTHANT_BOOL && s->along->dimension == (int)d)
            changes |= ((const uint8_t *)s->along->table)[step] != ((const uint8_t *)s->along->table)[step - 1];
    return changes;
}

static bool cut_along(sharing *job, unsigned d, uint64_t cells) {
    ort_box *piece = &job->piece.box;
    piece->cells = cells;
    if (d == job->pruner->program->space.rank) return ++job->pieces <= MOST_PIECES && bound_piece(job);
    for (uint64_t start = job->leaf.box.start[d], end = start + job->leaf.box.size[d], step = start; start < end;
         start = step) {
        while (++step < end && !changes_at(job, d, step)) continue;
        piece->start[d] = start;
        piece->size[d] = step - start;
        if (!cut_along(job, d + 1, cells / job->leaf.box.size[d] * piece->size[d])) return false;
    }
    return true;
}

/* The values that are left out are no further out than the extremes, so the others must make up the sum. */
static void use_sum(ort_abstract stored, ort_leaf_bounds *leaf_bounds) {
    ort_abstract_to_floats(&stored);
    double all = (double)ort_abstract_known(&stored), min = stored.min.f, max = stored.max.f,
           taken = fmin(leaf_bounds->count.low, all);

    leaf_bounds->count.high = fmin(leaf_bounds->count.high, all);
    if (!isfinite(stored.sum) || !isfinite(max - min) || all == 0) return;
    leaf_bounds->likely_mean = stored.sum / all;
    if (taken == 0) return;
    double slack = 1e-12 * all * fmax(-min, max);
    ort_between mean = {(stored.sum - slack - (all - taken) * max) / taken,
                        (stored.sum + slack - (all - taken) * min) / taken};
    if (taken == all) leaf_bounds->min.high = min + stored.error, leaf_bounds->max.low = max - stored.error;
    /* Unequal weights move the mean by no more than their spread times the values' mean deviation. */
    double moved = leaf_bounds->weight.low == leaf_bounds->weight.high ? 0
                   : leaf_bounds->weight.low > 0
                       ? (leaf_bounds->weight.high / leaf_bounds->weight.low - 1) * (max - min) / 4
                       : INFINITY;
    moved += stored.error;
    leaf_bounds->mean =
        (ort_between){fmax(leaf_bounds->mean.low, mean.low - moved), fmin(leaf_bounds->mean.high, mean.high + moved)};
}

static void complete(const sharing *job, ort_leaf_bounds *leaf_bounds) {
    const ort_result_spec *spec = job->tally->spec;
    if (leaf_bounds->count.high == 0) leaf_bounds->weight = leaf_bounds->values[0] = (ort_between){0, 0};
    leaf_bounds->mean = leaf_bounds->min = leaf_bounds->max = leaf_bounds->values[0];
    leaf_bounds->likely_mean = leaf_bounds->mean.low / 2 + leaf_bounds->mean.high / 2;
    const ort_abstract *stored =
        spec->value_count ? own_abstract(job, filtered_column(job, job->sink->inputs[ort_key_inputs(spec)].node))
                          : NULL;
    if (stored && leaf_bounds->count.high > 0) use_sum(*stored, leaf_bounds);
    leaf_bounds->likely_mean = fmin(fmax(leaf_bounds->likely_mean, leaf_bounds->mean.low), leaf_bounds->mean.high);
}

bool ort_add_leaf_bounds(ort_pruner *pruner, const ort_sink *sink, uint64_t code, ort_tally *tally) {
    const ort_orthant *leaf = pruner->orthant;
    sharing job;
    job.pruner = pruner;
    job.sink = sink;
    job.tally = tally;
    job.leaf = job.piece = *leaf;
    job.pieces = job.count = 0;
    bool known = cut_along(&job, 0, leaf->box.cells);
    if (pruner->orthant != leaf) ort_pruner_enter(pruner, leaf);
    for (ort_leaf_bounds *leaf_bounds = job.all_bounds; known && leaf_bounds < job.all_bounds + job.count;
         leaf_bounds++) {
        leaf_bounds->leaf = code;
        complete(&job, leaf_bounds);
        ort_tally_add_leaf_bounds(tally, leaf_bounds);
    }
    return known;
}
