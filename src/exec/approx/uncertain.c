#include "exec/approx/uncertain.h"

#include <string.h>

#include "base/threads.h"
#include "exec/approx/max_error.h"
#include "exec/approx/originals.h"

enum { BATCH = 256, MOST_UNCERTAIN_KEYS = 256, INPUTS = ORTHANT_MAX_AXES + 2 };

struct ort_uncertain_cells {
    ort_feed *feed;
    bool *is_uncertain; /* by slot: whether a node's values may differ on the originals */
    double *max_errors; /* by slot: by how much, in the leaf */
    uint64_t max_error_visit;
    double largest_error;
    ort_hashset similar; /* where in a tally's records similar bounds may be */
    ort_hashset seen;    /* among the leaf's kinds of cell */
    ort_buffer kinds, columns;
    const ort_sink *sink;
    ort_tally *tally;
    size_t count; /* of the sure entries that wait */
    uint32_t groups[BATCH];
    ort_scalar inputs[INPUTS][BATCH];
};

ort_uncertain_cells *ort_uncertain_cells_open(ort_feed *feed) {
    const ort_program *program = feed->program;
    if (!ort_reads_lossy(program)) return NULL;
    ort_uncertain_cells *self = ort_feed_memory(feed, 1, sizeof *self);
    self->feed = feed;
    self->is_uncertain = ort_feed_memory(feed, program->node_count, sizeof(bool));
    self->max_errors = ort_feed_memory(feed, program->node_count, sizeof(double));
    ort_find_uncertain(program, self->is_uncertain);
    self->largest_error = ort_largest_error(program);
    feed->pruner.of_originals = true;
    return self;
}

void ort_uncertain_cells_close(ort_uncertain_cells *self) {
    if (!self) return;
    ort_hashset_free(&self->similar);
    ort_hashset_free(&self->seen);
    ort_buffer_free(&self->kinds);
    ort_buffer_free(&self->columns);
}

/* ---- A whole leaf */

static double size_of(ort_interval x) { return fmax(fabs(x.low.f), fabs(x.high.f)); }

/* One max_error serves a whole result, so a value that is far less sure than the others must not set it. */
static bool is_slight(const ort_uncertain_cells *self, double max_error, double size) {
    return isfinite(max_error) && (max_error <= 64 * self->largest_error || max_error <= size / 64);
}

static bool takes_stored_values(ort_uncertain_cells *self) {
    const ort_result_spec *spec = self->tally->spec;
    const ort_input *inputs = self->sink->inputs;
    size_t value = ort_key_inputs(spec), weight = value + spec->value_count;
    bool may_have_error = spec->value_count && spec->kind != ORTHANT_RESULT_HIST;
    if (!ort_has_sure_items(&self->feed->pruner, self->is_uncertain, self->sink->domain)) return false;
    for (size_t i = spec->lattice != NULL; i < self->sink->input_count; i++)
        if (self->is_uncertain[inputs[i].node->slot] && !(may_have_error && i == value)) return false;
    if (!may_have_error) return true;
    if (spec->weighted && ort_prune_range(&self->feed->pruner, inputs[weight].node).low.f < 0) return false;
    if (self->max_error_visit != self->feed->leaf.visit)
        ort_find_max_errors(&self->feed->pruner, self->is_uncertain, self->max_errors);
    self->max_error_visit = self->feed->leaf.visit;
    double max_error = self->max_errors[inputs[value].node->slot];
    ort_interval range = ort_prune_range(&self->feed->pruner, inputs[value].node);
    if (!is_slight(self, max_error, fmin(fabs(range.low.f), fabs(range.high.f)))) return false;
    self->tally->max_error = fmax(self->tally->max_error, max_error);
    return true;
}

/* ---- Cell by cell */

static void add_sure_entries(ort_uncertain_cells *self) {
    ort_vector inputs[INPUTS];
    for (size_t i = 0; i < INPUTS; i++) inputs[i] = (ort_vector){self->inputs[i], self->count};
    if (self->count) ort_tally_add_grouped(self->tally, self->count, self->groups, inputs);
    self->count = 0;
}

/* An entry of one cell: its values, its weight, and its value as an int, as far as the result has them. */
typedef struct entry {
    ort_between items;
    size_t cells; /* that give the same */
    ort_interval inputs[INPUTS];
    int32_t bins[ORTHANT_MAX_AXES][2];
    bool is_nan, may_be_nan;
} entry;

static bool is_sure(const ort_uncertain_cells *self, const entry *own) {
    const ort_result_spec *spec = self->tally->spec;
    if (own->items.low != 1 || own->items.high != 1 || own->may_be_nan != own->is_nan) return false;
    if (own->is_nan) return true;
    const ort_interval *weight = &own->inputs[spec->value_count];
    if (spec->weighted && weight->low.f != weight->high.f) return false;
    for (size_t i = 0; i < spec->value_count; i++) {
        double low = own->inputs[i].low.f, high = own->inputs[i].high.f;
        if (spec->kind == ORTHANT_RESULT_HIST
                ? own->bins[i][0] != own->bins[i][1]
                : low != high && (spec->of_ints || !is_slight(self, high - low, fabs(low))))
            return false;
    }
    return !spec->of_ints || weight[spec->weighted].low.i == weight[spec->weighted].high.i;
}

static void add_sure(ort_uncertain_cells *self, const entry *own, uint32_t group) {
    ort_tally *tally = self->tally;
    const ort_result_spec *spec = tally->spec;
    size_t floats = spec->value_count + spec->weighted, at = self->count++;
    self->groups[at] = group;
    for (size_t i = 0; i < floats + spec->of_ints; i++)
        self->inputs[i][at] = own->is_nan && i < floats ? (ort_scalar){.f = NAN} : own->inputs[i].low;
    if (!own->is_nan && spec->value_count && spec->kind != ORTHANT_RESULT_HIST) {
        double low = own->inputs->low.f, high = own->inputs->high.f;
        if (low != high) {
            double middle = self->inputs[0][at].f = low / 2 + high / 2;
            tally->max_error = ORTHANT_MAX(tally->max_error, ORTHANT_MAX(middle - low, high - middle));
        }
        if (spec->weighted) tally->lightest = ORTHANT_MIN(tally->lightest, own->inputs[1].low.f);
    }
    if (self->count == BATCH) add_sure_entries(self);
}

static uint64_t mix_leading_bits(uint64_t hash, ort_between x, unsigned bits) {
    hash = ort_hash_mix(hash, (uint64_t)(ort_scalar){.f = x.low}.i >> (52 - bits));
    return ort_hash_mix(hash, (uint64_t)(ort_scalar){.f = x.high}.i >> (52 - bits));
}

/* Any two bounds of a group may be merged, and those that are alike lose little by it. */
static void add_uncertain(ort_uncertain_cells *self, const entry *own, uint32_t group) {
    enum { WEIGHT_BITS = 4, VALUE_BITS = 8 };
    ort_tally *tally = self->tally;
    const ort_result_spec *spec = tally->spec;
    ort_between items = {own->items.low * (double)own->cells, own->items.high * (double)own->cells};
    ort_leaf_bounds leaf_bounds = {
        group, ORTHANT_NO_LEAF, .count = {own->may_be_nan ? 0 : items.low, own->is_nan ? 0 : items.high},
        .missing = {own->is_nan ? items.low : 0, own->may_be_nan ? items.high : 0}, .weight = {1, 1}};
    for (size_t i = 0; !own->is_nan && i < spec->value_count + spec->weighted; i++)
        *(i < spec->value_count ? &leaf_bounds.values[i] : &leaf_bounds.weight) =
            (ort_between){own->inputs[i].low.f, own->inputs[i].high.f};
    uint64_t hash =
        ort_hash_mix(ort_hash_mix(self->sink->result, group), 2 * own->is_nan + (leaf_bounds.count.low > 0));
    hash = mix_leading_bits(hash, leaf_bounds.weight, WEIGHT_BITS);
    for (size_t i = 0; !own->is_nan && i < spec->value_count; i++)
        hash = spec->kind == ORTHANT_RESULT_HIST
                   ? ort_hash_mix(ort_hash_mix(hash, (uint64_t)own->bins[i][0]), (uint64_t)own->bins[i][1])
                   : mix_leading_bits(hash, leaf_bounds.values[i], VALUE_BITS);
    size_t count = tally->records.size / sizeof leaf_bounds, probe = 0;
    ort_leaf_bounds *all_bounds = (ort_leaf_bounds *)tally->records.bytes, *kept = NULL;
    for (uint64_t item; !kept && (item = ort_hashset_next(&self->similar, hash, &probe));)
        if (item <= count && all_bounds[item - 1].leaf == ORTHANT_NO_LEAF && all_bounds[item - 1].group == group)
            ort_leaf_bounds_merge(kept = &all_bounds[item - 1], &leaf_bounds);
    if (!kept) {
        ort_tally_add_leaf_bounds(tally, &leaf_bounds);
        ort_trap_memory(tally->trap, ort_hashset_add(&self->similar, hash, count + 1) ? self : NULL);
        kept = (ort_leaf_bounds *)tally->records.bytes + count;
    }
    kept->mean = kept->min = kept->max = kept->values[0];
    kept->likely_mean = kept->mean.low / 2 + kept->mean.high / 2;
}

static void add_entry(ort_uncertain_cells *self, const entry *own, uint32_t group) {
    if (self->tally->spec->key_count && !group) return;
    if (!is_sure(self, own)) add_uncertain(self, own, group);
    else
        for (size_t i = 0; i < own->cells; i++) add_sure(self, own, group);
}

static _Noreturn void refuse_keys(const ort_uncertain_cells *self) {
    ort_source_report(&self->feed->program->source, self->tally->spec->at,
                      "the stored error leaves the groups of this result in doubt",
                      "group by conditions or whole numbers, such as floor(x), and not by lossy values themselves",
                      self->feed->trap.err);
    ort_trap_raise(&self->feed->trap, ORTHANT_INVALID);
}

static bool is_whole(const ort_node *x) {
    while (x->op == ORTHANT_GATHER) x = x->args[0];
    return x->op == ORTHANT_FLOOR || x->op == ORTHANT_CEIL || x->op == ORTHANT_RINT || x->op == ORTHANT_INT_TO_FLOAT ||
           x->op == ORTHANT_FFLOORDIV;
}

/* Intervals hold the hashes of strings. */
static const ort_string *string_of(const ort_uncertain_cells *self, int64_t hash) {
    const ort_strings *pools[] = {&self->feed->program->strings, &self->feed->leaf.strings};
    for (size_t i = 0; hash && i < ORTHANT_COUNT(pools); i++) {
        uint64_t item = ort_hashset_next(&pools[i]->set, (uint64_t)hash, &(size_t){0});
        if (item) return (ort_scalar){.i = (int64_t)item}.s;
    }
    if (hash) refuse_keys(self);
    return NULL;
}

static void add_by_keys(ort_uncertain_cells *self, entry *own, size_t k, ort_scalar *key, double *ways);

/* A choice between strings is followed both ways. */
static void add_by_key(ort_uncertain_cells *self, entry *own, const ort_node *node, size_t k, ort_scalar *key,
                       double *ways) {
    while (node->op == ORTHANT_GATHER) node = node->args[0];
    ort_interval range = ort_prune_range(&self->feed->pruner, node);
    bool floats = node->type == ORTHANT_FLOAT;
    if (floats && range.low.f > range.high.f) return;
    double more = floats ? (range.low.f == range.high.f ? 0 : range.high.f - range.low.f)
                         : (double)((uint64_t)range.high.i - (uint64_t)range.low.i);
    if (more > 0 || range.may_be_nan) own->items.low = 0;
    if (more > 0 && node->op == ORTHANT_SELECT) {
        if (++*ways > MOST_UNCERTAIN_KEYS) refuse_keys(self);
        ort_verdict verdict = ort_prune_truth(&self->feed->pruner, node->args[0]);
        if (verdict != ORTHANT_NEVER) add_by_key(self, own, node->args[1], k, key, ways);
        if (verdict != ORTHANT_ALWAYS) add_by_key(self, own, node->args[2], k, key, ways);
        return;
    }
    if ((*ways += more) > MOST_UNCERTAIN_KEYS ||
        (more > 0 && (node->type == ORTHANT_STR || (floats && (!is_whole(node) || size_of(range) > 0x1p53)))))
        refuse_keys(self);
    for (int step = 0; step <= (int)more; step++) {
        key[k] = node->type == ORTHANT_STR ? (ort_scalar){.s = string_of(self, range.low.i)}
                 : floats                  ? (ort_scalar){.f = range.low.f + step}
                                           : (ort_scalar){.i = range.low.i + step};
        add_by_keys(self, own, k + 1, key, ways);
    }
}

static void add_by_keys(ort_uncertain_cells *self, entry *own, size_t k, ort_scalar *key, double *ways) {
    ort_tally *tally = self->tally;
    if (k < tally->spec->key_count) add_by_key(self, own, self->sink->inputs[k].node, k, key, ways);
    else add_entry(self, own, k ? ort_groups_find_one(&tally->groups, key, tally->trap) : 0);
}

/* Cells with equal values in every column, and in one group of a lattice. Rounding leaves few kinds in a leaf. */
typedef struct cell_kind {
    uint32_t first, cells, group;
} cell_kind;

static void add_kind(ort_uncertain_cells *self, cell_kind kind) {
    ort_pruner *pruner = &self->feed->pruner;
    const ort_result_spec *spec = self->tally->spec;
    ort_interval items = ort_prune_range(pruner, self->sink->domain);
    if (!items.high.i) return;
    entry own;
    own.items = (ort_between){(double)items.low.i, (double)items.high.i};
    own.cells = kind.cells;
    own.is_nan = own.may_be_nan = false;
    size_t floats = spec->value_count + spec->weighted;
    for (size_t i = 0; i < floats + spec->of_ints; i++) {
        ort_interval x = own.inputs[i] = ort_prune_range(pruner, self->sink->inputs[ort_key_inputs(spec) + i].node);
        own.is_nan |= i < floats && x.low.f > x.high.f;
        own.may_be_nan |= x.may_be_nan;
        if (i < spec->value_count && spec->kind == ORTHANT_RESULT_HIST)
            self->tally->kernels->bin(2, (ort_floats){(double[]){x.low.f, x.high.f}}, &spec->axes[i], own.bins[i]);
    }
    own.may_be_nan |= own.is_nan;
    if (spec->lattice) add_entry(self, &own, kind.group);
    else add_by_keys(self, &own, 0, (ort_scalar[ORTHANT_MAX_KEYS]){0}, &(double){0});
}

typedef struct column {
    const void *data;
    size_t size;
} column;

static inline uint64_t word_at(column x, size_t cell) {
    return x.size == 4   ? ((const uint32_t *)x.data)[cell]
           : x.size == 8 ? ((const uint64_t *)x.data)[cell]
                         : ((const uint8_t *)x.data)[cell];
}

static void count_cell(ort_uncertain_cells *self, cell_kind own) {
    const column *columns = (const column *)self->columns.bytes, *end = columns + self->columns.size / sizeof *columns,
                 *x;
    uint64_t hash = own.group, item;
    for (x = columns; x < end; x++) hash = ort_hash_mix(hash + 1, word_at(*x, own.first));
    for (size_t probe = 0; (item = ort_hashset_next(&self->seen, hash, &probe));) {
        cell_kind *known = (cell_kind *)self->kinds.bytes + item - 1;
        for (x = columns; x < end && word_at(*x, own.first) == word_at(*x, known->first);) x++;
        if (x < end || known->group != own.group) continue;
        known->cells++;
        return;
    }
    ort_buffer_add(&self->kinds, &own, sizeof own);
    bool added = !self->kinds.failed && ort_hashset_add(&self->seen, hash, self->kinds.size / sizeof own);
    ort_trap_memory(&self->feed->trap, added ? self : NULL);
}

static void find_kinds(ort_uncertain_cells *self) {
    const ort_program *program = self->feed->program;
    const ort_lattice *lattice = self->tally->spec->lattice;
    ort_hashset_clear(&self->seen);
    self->kinds.size = self->columns.size = 0;
    for (ort_node **node = program->nodes; node < program->nodes + program->node_count; node++) {
        if ((*node)->op != ORTHANT_COLUMN || program->streams[(*node)->value.i].level) continue;
        const ort_values *values = &ort_leaf_get(&self->feed->leaf, (size_t)(*node)->value.i)->values;
        *(column *)ort_trap_memory(&self->feed->trap, ort_buffer_extend(&self->columns, sizeof(column))) =
            (column){values->data, ort_dtype_size(values->dtype)};
    }
    const ort_box *box = &self->feed->pruner.orthant->box;
    ort_box cell = *box;
    uint32_t group = 0;
    unsigned rank = program->space.rank;
    bool varies = lattice && !ort_lattice_group(lattice, rank, box, &group);
    for (unsigned d = 0; d < rank; d++) cell.size[d] = 1;
    for (uint32_t i = 0; i < box->cells; i++) {
        if (varies) ort_lattice_group(lattice, rank, &cell, &group);
        count_cell(self, (cell_kind){i, 1, group});
        for (unsigned d = rank; varies && d-- && ++cell.start[d] == box->start[d] + box->size[d];)
            cell.start[d] = box->start[d];
    }
}

static void add_cells(ort_uncertain_cells *self) {
    ort_feed *feed = self->feed;
    find_kinds(self);
    const cell_kind *kinds = (const cell_kind *)self->kinds.bytes;
    for (size_t i = 0; i < self->kinds.size / sizeof *kinds; i++) {
        ort_trap_check(&feed->trap, ort_check_interrupt(feed->trap.err));
        ort_enter_original_cell(&feed->leaf, &feed->pruner, kinds[i].first);
        add_kind(self, kinds[i]);
    }
    add_sure_entries(self);
    ort_pruner_enter(&feed->pruner, feed->pruner.orthant);
}

void ort_uncertain_cells_fill(ort_uncertain_cells *self, ort_leaf_job *job) {
    size_t left = 0;
    for (size_t i = 0; i < job->sink_count; i++) {
        self->sink = job->sinks[i];
        self->tally = &self->feed->tallies[self->sink->result];
        if (takes_stored_values(self)) job->sinks[left++] = self->sink;
        else add_cells(self);
    }
    job->sink_count = left;
}
