/* The vector back end: cuts each leaf into batches that fit the cache, and has the evaluator compute their sinks. */

#include "base/threads.h"
#include "exec/vector/collector.h"

enum {
    BATCH_BYTES = 384 << 10,      /* of vectors: well within the second cache */
    FEWEST_BATCH_ROWS = 256,      /* below this, calls cost more than cache misses do */
    FEWEST_COLLECTED_ROWS = 2048, /* the same for a large plan, whose nodes miss the cache themselves */
    MOST_BATCH_ROWS = 8192,
    KEPT_BYTES = 512 << 10, /* that a collector should have to keep at once */
};

/* How many of a leaf's checks and sinks have been run. */
typedef struct steps {
    size_t checks, sinks;
} steps;

/* One thread's state. It lives in the feed's arena. */
typedef struct batches {
    ort_evaluator evaluator;
    ort_feed *feed;
    const ort_leaf_job *job;
    ort_vector *inputs;
    bool *is_empty; /* by slot, in this batch */
    size_t batch_rows;
    steps done; /* of the batch */
} batches;

static size_t fewest_batch_rows(const batches *self) {
    return self->evaluator.collector ? FEWEST_COLLECTED_ROWS : FEWEST_BATCH_ROWS;
}

static void set_up(batches *self) {
    ort_evaluator *e = &self->evaluator;
    ort_evaluator_init(e, self->feed);
    size_t most_inputs = 0;
    for (size_t i = 0; i < e->program->sink_count; i++)
        most_inputs = ORTHANT_MAX(most_inputs, e->program->sinks[i].input_count);
    self->inputs = ort_feed_memory(self->feed, most_inputs, sizeof *self->inputs);
    if (self->feed->is_empty) self->is_empty = ort_feed_memory(self->feed, e->program->node_count, sizeof(bool));
    self->batch_rows = fewest_batch_rows(self);
}

static bool is_every_row(ort_evaluator *e, const ort_node *domain) {
    return domain->base->op == ORTHANT_ROWS && ort_size_of(e, domain) == e->rows;
}

/* All the inputs come first, so that a batch that proves too large has added nothing. */
static void fill(batches *self, const ort_sink *sink) {
    ort_evaluator *e = &self->evaluator;
    ort_tally *tally = &self->feed->tallies[sink->result];
    const ort_result_spec *spec = tally->spec;
    ort_advance_to(e, sink->domain);
    ort_placed_cells cells = {&e->pruner->orthant->box, e->first, ort_size_of(e, sink->domain)};
    if (!cells.count) return;
    if (spec->lattice)
        cells.in_one_group = ort_lattice_group(spec->lattice, spec->space->rank, cells.box, &cells.group);
    bool skips_places = spec->lattice && (cells.in_one_group || is_every_row(e, sink->domain));
    for (size_t i = skips_places; i < sink->input_count; i++) ort_advance_to(e, sink->inputs[i].node);
    for (size_t i = skips_places; i < sink->input_count; i++) {
        size_t count = ort_size_of(e, sink->inputs[i].domain);
        const float *narrow =
            ort_tally_takes_narrow(tally, i) ? ort_narrow_values_of(e, sink->inputs[i].node, count) : NULL;
        self->inputs[i] =
            (ort_vector){narrow ? narrow : ort_vector_of(e, sink->inputs[i].node, count), count, narrow != NULL};
    }
    if (spec->lattice && !skips_places) cells.places = self->inputs->data;
    if (self->feed->take)
        ort_trap_check(e->trap, self->feed->take(self->feed->context, cells.count, self->inputs->data, self->inputs + 1,
                                                 e->trap->err));
    else if (spec->lattice) ort_tally_add_cells(tally, &cells, self->inputs + 1);
    else ort_tally_add(tally, cells.count, self->inputs);
}

/* Runs the leaf's checks that are among the program's first `count`. False if a row fails any check. */
static bool passes_checks(batches *self, size_t count) {
    ort_evaluator *e = &self->evaluator;
    size_t first = self->done.checks, end = first;
    while (end < self->job->check_count && (size_t)(self->job->checks[end] - e->program->checks) < count) end++;
    /* An earlier row may fail a later check. */
    if (end > first && ort_first_failure(e, self->job->checks + first, end - first).fault)
        self->feed->failure = ort_first_failure(e, self->job->checks + first, self->job->check_count - first);
    self->done.checks = end;
    return !self->feed->failure.fault;
}

/* Each check runs beside the sink that needs it, so that the vectors that they share can be freed early. */
static void take_steps(batches *self) {
    ort_trap_check(&self->feed->trap, ort_check_interrupt(self->feed->trap.err));
    for (; self->done.sinks < self->job->sink_count; self->done.sinks++) {
        if (!passes_checks(self, self->job->sinks[self->done.sinks]->checks_before)) return;
        fill(self, self->job->sinks[self->done.sinks]);
    }
    passes_checks(self, SIZE_MAX);
}

/* Sets the trap, and turns what `work` raises into a status. */
static ort_status attempt(batches *self, void (*work)(batches *)) {
    ort_trap *trap = &self->feed->trap;
    trap->status = ORTHANT_OK;
    self->evaluator.wants_fewer_rows = false;
    if (!setjmp(trap->exit)) work(self);
    return trap->status;
}

/* A domain that was not computed counts as empty only if the one around it is. */
static void note_empty_domains(batches *self) {
    const ort_evaluator *e = &self->evaluator;
    for (size_t i = 0; i < e->program->node_count; i++) {
        const ort_node *node = e->program->nodes[i];
        if (!ort_is_domain(node)) continue;
        self->is_empty[i] =
            ort_is_computed(e, node) ? !ort_slot_of(e, node)->size : node->domain && self->is_empty[node->domain->slot];
        self->feed->is_empty[i] = self->is_empty[i] && (!e->first || self->feed->is_empty[i]);
    }
}

/* Rows that need too much memory together are halved, and go on from the step that they had reached. */
static ort_status run_batch(batches *self, size_t first, size_t rows, steps done) {
    ort_begin_batch(&self->evaluator, first, rows);
    self->done = done;
    ort_status status = attempt(self, take_steps);
    if (status == ORTHANT_OK && self->is_empty) note_empty_domains(self);
    if (!self->evaluator.wants_fewer_rows) return status;
    done = self->done;
    self->batch_rows = ORTHANT_MIN(self->batch_rows, rows / 2);
    ORTHANT_TRY(run_batch(self, first, rows / 2, done));
    return self->feed->failure.fault ? ORTHANT_OK : run_batch(self, first + rows / 2, rows - rows / 2, done);
}

static void adapt_batch_rows(batches *self) {
    const ort_evaluator *e = &self->evaluator;
    if (e->rows < self->batch_rows) return;
    size_t kept = e->collector ? ort_collector_peak(e->collector) : 0;
    size_t used = kept ? kept : e->arena.total, room = kept ? KEPT_BYTES : BATCH_BYTES;
    bool cheap = 2 * used < (self->batch_rows < fewest_batch_rows(self) ? 16 * room : room);
    if (cheap && self->batch_rows < MOST_BATCH_ROWS) self->batch_rows *= 2;
    else if (used > 2 * room && self->batch_rows >= 2 * fewest_batch_rows(self)) self->batch_rows /= 2;
}

static ort_status run(const void *code, void **state, ort_feed *feed, ort_error *err) {
    (void)code;
    batches *self = *state;
    if (!self) {
        if (!(*state = self = ort_arena_zeroed(&feed->arena, sizeof *self))) return ort_no_memory(err);
        self->feed = feed;
        ORTHANT_TRY(attempt(self, set_up));
    }
    do {
        ORTHANT_TRY(feed->next(feed, &self->job, err));
        for (size_t first = 0, rows; self->job && first < self->job->rows && !feed->failure.fault; first += rows) {
            rows = ORTHANT_MIN(self->batch_rows, self->job->rows - first);
            ORTHANT_TRY(run_batch(self, first, rows, (steps){0}));
            adapt_batch_rows(self);
        }
    } while (self->job);
    return ORTHANT_OK;
}

static ort_status prepare(const ort_program *program, const void **code, ort_error *err) {
    (void)err;
    *code = program;
    return ORTHANT_OK;
}

static void close_state(void *state) { ort_evaluator_free(&((batches *)state)->evaluator); }

const ort_backend ort_vector_backend = {prepare, run, close_state};
