#include "prune/tags/consult.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/format.h"
#include "base/threads.h"
#include "prune/confine.h"
#include "prune/pruner.h"
#include "prune/tags/search.h"
#include "tree/page_cache.h"

enum {
    SEGMENTS_AT_ONCE = 16,      /* each step is hinted for all of them, so that they share its round trip */
    CHUNK_COST = 256,           /* beside its bytes */
    TAPED_CHUNK_COST = 1 << 24, /* a recall outweighs any reading of the index, which stays on disk */
    HEADERS_TO_A_SCAN = 4,      /* headers are read before it is known whether the index helps */
    MOST_GOALS = 256,
    PAGE_CACHE_BYTES = 1 << 20,
};

/* The results and checks that need one formula to hold. */
typedef struct goal {
    ort_formula *formula;
    ort_buffer nodes; /* to be confined */
    uint64_t reads;   /* indexed columns */
    bool is_pursued;  /* in the current segment */
    ort_buffer runs;
} goal;

typedef struct indexed {
    size_t stream, source;
    ort_page_cache pages;
} indexed;

typedef struct visit {
    const ort_tag_segment *segment;
    ort_stakes stakes;
    double chunk_costs[ORTHANT_FORMULA_COLUMNS]; /* the mean over the leaves at stake */
    ort_tag_column columns[ORTHANT_FORMULA_COLUMNS];
} visit;

typedef struct consulting {
    ort_dataset *dataset;
    const ort_program *program;
    ort_findings *findings;
    const ort_box *window;
    const ort_named *named;
    ort_trap trap;
    ort_arena arena, headers;
    ort_buffer scratch, hints;
    ort_pruner pruner;
    const ort_entry **entries; /* for the pruner */
    indexed columns[ORTHANT_FORMULA_COLUMNS];
    ort_type types[ORTHANT_FORMULA_COLUMNS];
    size_t column_count;
    ort_formulas formulas;
    goal goals[MOST_GOALS];
    size_t goal_count;
    uint64_t tested, read_anyway; /* indexed columns */
    ort_tag_search search;
    visit visits[SEGMENTS_AT_ONCE];
    bool is_used;
} consulting;

static void *zeroed(consulting *self, size_t count, size_t size) {
    return ort_trap_memory(&self->trap, ort_arena_zeroed(&self->arena, count * size + 1));
}

static bool has_bit(uint64_t bits, size_t i) { return bits >> i & 1; }

static const int *find_columns(consulting *self) {
    const ort_program *program = self->program;
    int *numbers = zeroed(self, program->stream_count, sizeof *numbers);
    for (size_t i = 0; i < program->stream_count; i++) {
        const ort_program_stream *stream = &program->streams[i];
        numbers[i] = -1;
        if (!ort_stream_is_walked(stream)) continue;
        const ort_entry *root = self->entries[i] = &stream->column->streams[stream->level].root;
        size_t source = 0;
        while (source < self->named->source_count &&
               strcmp(self->named->sources[source].column, stream->column->name) != 0)
            source++;
        if (source == self->named->source_count || stream->column->depth ||
            self->column_count == ORTHANT_FORMULA_COLUMNS)
            continue;
        self->types[self->column_count] = stream->type;
        self->columns[self->column_count] = (indexed){
            i,
            source,
            {stream->store, root, ort_index_height(&self->dataset->layout), PAGE_CACHE_BYTES, .reads_no_chunks = true}};
        numbers[i] = (int)self->column_count++;
    }
    return numbers;
}

static uint64_t columns_in(const ort_formula *formula) {
    uint64_t columns = formula->column < 0 ? 0 : 1ULL << formula->column;
    for (const ort_formula *part = formula->first; part && formula->column < 0; part = part->next)
        columns |= columns_in(part);
    return columns;
}

static void add_goal(consulting *self, const ort_node *domain, const ort_node *fault, uint64_t reads) {
    const ort_node *node = fault && fault->domain == domain ? fault : domain;
    reads |= self->formulas.facts[node->slot].reads;
    /* Far down a cut-flow, a formula is long and is unlikely to be one of those that are kept. */
    enum { DEEP = 64 };
    if (self->goal_count == MOST_GOALS && domain->level > DEEP) {
        self->read_anyway |= reads;
        return;
    }
    ort_formula *formula = ort_formula_for(&self->formulas, domain, node == domain ? NULL : fault);
    goal *same = self->goals, *end = same + self->goal_count;
    while (same < end && !ort_formulas_equal(same->formula, formula)) same++;
    if (!columns_in(formula) || same == self->goals + MOST_GOALS) {
        self->read_anyway |= reads;
        return;
    }
    if (same == end) self->goals[self->goal_count++].formula = formula;
    same->reads |= reads;
    self->tested |= columns_in(formula);
    ort_buffer_add(&same->nodes, &node, sizeof(void *));
    ort_trap_check(&self->trap, ort_buffer_status(&same->nodes, self->trap.err));
}

/* What the abstracts of the root settle needs no index. */
static void find_goals(consulting *self) {
    const ort_program *program = self->program;
    ort_box whole = ort_layout_whole(&program->space.layout);
    ort_orthant root = {whole, self->entries, whole.cells};
    ort_pruner_enter(&self->pruner, &root);
    for (const ort_sink *sink = program->sinks; sink < program->sinks + program->sink_count; sink++) {
        uint64_t reads = 0;
        for (size_t i = 0; i < sink->input_count; i++) reads |= self->formulas.facts[sink->inputs[i].node->slot].reads;
        if (ort_needs_data(&self->pruner, sink, &(ort_answer){0})) add_goal(self, sink->domain, NULL, reads);
    }
    for (const ort_check *check = program->checks; check < program->checks + program->check_count; check++)
        if (ort_may_fail(&self->pruner, check)) add_goal(self, check->domain, check->fault, 0);
}

static void send_hints(consulting *self) {
    ort_prefetch(self->dataset->store, (const ort_ref *)self->hints.bytes, self->hints.size / sizeof(ort_ref));
    self->hints.size = 0;
}

/* Those that meet the window. */
static ort_leaf_run leaves_of(const consulting *self, uint64_t first, uint64_t rows, const ort_box *window) {
    uint64_t end = first + rows, step = self->dataset->layout.leaf_shape[0];
    if (window)
        first = ORTHANT_MAX(first, window->start[0]), end = ORTHANT_MIN(end, window->start[0] + window->size[0]);
    return first < end ? (ort_leaf_run){first / step, (end - 1) / step + 1} : (ort_leaf_run){0};
}

static bool is_wanted(consulting *self) {
    for (const goal *aim = self->goals; aim < self->goals + self->goal_count; aim++) {
        for (size_t i = 0; i < aim->nodes.size / sizeof(void *); i++) {
            const ort_node *node = ((const ort_node **)aim->nodes.bytes)[i];
            if (ort_is_domain(node) ? ort_prune_range(&self->pruner, node).high.i != 0
                                    : ort_may_fail(&self->pruner, &(ort_check){node->domain, (ort_node *)node}))
                return true;
        }
    }
    return false;
}

/* Finds what the columns' own abstracts leave to be read. Those of the other columns' roots will do for an estimate. */
static void survey(consulting *self, visit *now) {
    const ort_tag_segment *segment = now->segment;
    ort_leaf_run leaves = leaves_of(self, segment->first, segment->rows, self->window);
    ort_entry entries[ORTHANT_FORMULA_COLUMNS] = {0};
    double overhead = self->dataset->store->has_tape ? TAPED_CHUNK_COST : CHUNK_COST;
    for (uint64_t leaf = leaves.first; leaf < leaves.end; leaf++) {
        for (size_t i = 0; i < self->column_count; i++) {
            if (!has_bit(self->tested, i)) continue;
            ort_trap_check(&self->trap,
                           ort_page_cache_find(&self->columns[i].pages, 0, leaf, &entries[i], self->trap.err));
            self->entries[self->columns[i].stream] = &entries[i];
        }
        ort_box box = ort_layout_box(&self->dataset->layout, 0, leaf);
        ort_orthant node = {box, self->entries, box.cells};
        ort_pruner_enter(&self->pruner, &node);
        if (!is_wanted(self)) continue;
        now->stakes.leaves++;
        for (size_t i = 0; i < self->column_count; i++)
            if (has_bit(self->tested, i)) now->chunk_costs[i] += (double)entries[i].ref.size + overhead;
    }
    double saving = 0, headers = 0;
    for (size_t i = 0; i < self->column_count && now->stakes.leaves; i++) {
        if (!has_bit(self->tested, i)) continue;
        saving += has_bit(self->read_anyway, i) ? 0 : now->chunk_costs[i];
        headers += (double)segment->headers[self->columns[i].source].size;
        now->chunk_costs[i] /= now->stakes.leaves;
    }
    if (saving <= HEADERS_TO_A_SCAN * headers) now->stakes.leaves = 0;
    for (size_t i = 0; i < self->column_count && now->stakes.leaves; i++)
        if (has_bit(self->tested, i))
            ort_buffer_add(&self->hints, &segment->headers[self->columns[i].source], sizeof(ort_ref));
}

static double leaf_cost(const consulting *self, const visit *now, uint64_t read_anyway, const double *chances) {
    double cost = 0;
    for (size_t i = 0; i < self->column_count; i++)
        if (!has_bit(read_anyway, i)) cost += now->chunk_costs[i] * (chances ? chances[i] : 1);
    return cost;
}

/* Chooses the goals to pursue: those that rule out a fair share of the leaves, if together they pay. */
static void plan(consulting *self, visit *now) {
    const double hopeless = 0.9;
    ort_stakes *stakes = &now->stakes;
    uint64_t read_anyway = self->read_anyway;
    double chances[ORTHANT_FORMULA_COLUMNS] = {0}, share = 0, cost = 0;
    for (size_t i = 0; i < self->column_count && stakes->leaves; i++)
        if (has_bit(self->tested, i) && !now->columns[i].bins)
            now->columns[i] = ort_tag_column_load(self->dataset->store, now->segment, self->columns[i].source,
                                                  &self->scratch, &self->headers, &self->trap);
    ort_tag_search_enter(&self->search, now->columns, (uint32_t)now->segment->rows);
    stakes->leaf_cost = leaf_cost(self, now, read_anyway, NULL);
    for (goal *aim = self->goals; aim < self->goals + self->goal_count; aim++) {
        ort_formula *formula = aim->formula;
        if (stakes->leaves) ort_formula_estimate(&self->search, stakes, formula);
        aim->is_pursued = stakes->leaves && ort_leaves_touched(stakes, formula->share) < hopeless;
        if (!aim->is_pursued) {
            read_anyway |= aim->reads;
            continue;
        }
        ort_formula_weigh(stakes, formula, 1, chances);
        share = ORTHANT_MIN(share + formula->share, 1);
        cost += formula->column < 0 ? formula->cost : ort_test_cost(formula, 1);
    }
    double leaves = (double)now->segment->rows / (double)stakes->leaf_rows;
    double skipped = stakes->leaves - ORTHANT_MIN(leaves, stakes->leaves) * ort_leaves_touched(stakes, share);
    if (cost < skipped * leaf_cost(self, now, read_anyway, chances)) return;
    for (goal *aim = self->goals; aim < self->goals + self->goal_count; aim++) aim->is_pursued = false;
}

static void search_segments(consulting *self, const ort_tag_segment *segments, size_t count) {
    bool is_distant = ort_store_takes_hints(self->dataset->store);
    goal *end = self->goals + self->goal_count;
    ort_arena_reset(&self->headers);
    for (size_t i = 0; i < count; i++) {
        self->visits[i] = (visit){&segments[i], {segments[i].first, self->dataset->layout.leaf_shape[0]}};
        survey(self, &self->visits[i]);
    }
    send_hints(self);
    for (size_t i = 0; is_distant && i < count; i++) {
        plan(self, &self->visits[i]);
        for (goal *aim = self->goals; aim < end; aim++)
            if (aim->is_pursued) ort_formula_hint(&self->search, aim->formula);
    }
    for (size_t i = 0; i < count; i++) {
        ort_leaf_run all = leaves_of(self, segments[i].first, segments[i].rows, NULL);
        ort_trap_check(&self->trap, ort_check_interrupt(self->trap.err));
        plan(self, &self->visits[i]);
        for (goal *aim = self->goals; aim < end; aim++) {
            self->is_used |= aim->is_pursued;
            if (aim->is_pursued) ort_formula_find(&self->search, &self->visits[i].stakes, aim->formula, &aim->runs);
            else ort_leaf_runs_add(&aim->runs, all.first, all.end);
        }
    }
}

static void confine(consulting *self, const goal *aim) {
    ort_buffer *notes = &self->findings->notes;
    uint64_t leaves = 0;
    for (const ort_leaf_run *run = (void *)aim->runs.bytes; (uint8_t *)run < aim->runs.bytes + aim->runs.size; run++)
        leaves += run->end - run->first;
    uint64_t all = ort_layout_whole(&self->dataset->layout).leaves;
    const ort_node **nodes = (const ort_node **)aim->nodes.bytes;
    for (size_t i = 0; leaves < all && i < aim->nodes.size / sizeof(void *); i++) {
        if (i && nodes[i] == nodes[i - 1]) continue;
        ort_trap_check(&self->trap, ort_confine(self->program, self->findings, nodes[i], &aim->runs, self->trap.err));
        ort_buffer_print(notes, "index \"%s\" confines %c%u to %" PRIu64 " of %" PRIu64 " leaves%c", self->named->name,
                         ort_is_domain(nodes[i]) ? 'D' : 'v', nodes[i]->slot, leaves, all, 0);
    }
}

static void consult(consulting *self) {
    const ort_program *program = self->program;
    ort_store *store = self->dataset->store;
    static const ort_entry unused;
    self->entries = zeroed(self, program->stream_count, sizeof(void *));
    for (size_t i = 0; i < program->stream_count; i++) self->entries[i] = &unused;
    self->formulas = (ort_formulas){program, find_columns(self), &self->arena, &self->trap};
    if (!self->column_count) return;
    ort_trap_check(&self->trap, ort_pruner_init(&self->pruner, program, true, self->trap.err));
    self->pruner.findings = self->findings;
    ort_formulas_start(&self->formulas);
    find_goals(self);
    bool is_current = false;
    if (self->goal_count)
        ort_trap_check(&self->trap, ort_named_is_current(self->dataset, self->named, &is_current, self->trap.err));
    if (!is_current) return;
    uint64_t bytes_before = store->bytes_read;
    self->search.formulas = &self->formulas, self->search.store = store, self->search.types = self->types;
    ort_tag_index index = {0};
    if (self->tested & ~self->read_anyway)
        index = ort_tag_index_load(store, self->named, ort_dataset_rows(self->dataset), &self->scratch, &self->arena,
                                   &self->trap);
    for (size_t done = 0; done < index.segment_count; done += SEGMENTS_AT_ONCE)
        search_segments(self, index.segments + done, ORTHANT_MIN(index.segment_count - done, (size_t)SEGMENTS_AT_ONCE));
    ort_buffer_print(&self->findings->notes, "index \"%s\" is %s (%s read)%c", self->named->name,
                     self->is_used ? "used" : "not used, as the columns cost less",
                     ort_format_bytes(store->bytes_read - bytes_before).text, 0);
    for (size_t i = 0; self->is_used && i < self->goal_count; i++) confine(self, &self->goals[i]);
    ort_trap_check(&self->trap, ort_buffer_status(&self->findings->notes, self->trap.err));
}

/* On a thread whose stack holds the deepest plan. */
static ort_status consult_or_trap(void *context, int thread, ort_error *err) {
    (void)thread;
    consulting *self = context;
    self->trap.err = err;
    if (!setjmp(self->trap.exit)) consult(self);
    return self->trap.status;
}

static void release(consulting *self) {
    for (goal *aim = self->goals; aim < self->goals + self->goal_count; aim++) {
        ort_buffer_free(&aim->nodes);
        ort_buffer_free(&aim->runs);
    }
    for (size_t i = 0; i < self->column_count; i++) ort_page_cache_free(&self->columns[i].pages);
    ort_tag_search_free(&self->search);
    ort_pruner_free(&self->pruner);
    ort_buffer_free(&self->scratch);
    ort_buffer_free(&self->hints);
    ort_arena_free(&self->headers);
    ort_arena_free(&self->arena);
    free(self);
}

static bool has_conditions(const ort_program *program) {
    for (size_t i = 0; i < program->node_count; i++)
        if (program->nodes[i]->op == ORTHANT_FILTER) return true;
    return program->check_count;
}

ort_status ort_consult_tags(ort_dataset *dataset, const ort_program *program, ort_findings *findings,
                            const ort_box *window, ort_error *err) {
    const ort_named *all;
    size_t count;
    if (dataset->is_grid || !ort_dataset_rows(dataset) || !has_conditions(program)) return ORTHANT_OK;
    ORTHANT_TRY(ort_named_list(dataset, &all, &count, err));
    for (size_t i = 0; i < count; i++) {
        if (strcmp(all[i].kind, ORTHANT_TAG_INDEX_KIND) != 0) continue;
        consulting *self = calloc(1, sizeof *self);
        if (!self) return ort_no_memory(err);
        self->dataset = dataset, self->program = program, self->findings = findings;
        self->window = window, self->named = &all[i];
        ort_status status = ort_run_threads(1, consult_or_trap, self, err);
        release(self);
        if (status == ORTHANT_INTERRUPTED) return status;
        if (status != ORTHANT_OK) return ort_wrap(err, status, "index '%s' (--no-prune does without it)", all[i].name);
    }
    return ORTHANT_OK;
}
