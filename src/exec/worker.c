#include "exec/worker.h"

#include "base/caller.h"
#include "base/threads.h"
#include "exec/vector/collector.h"
#include "prune/leaf_bounds.h"

enum {
    BATCH_BYTES = 384 << 10,      /* of vectors: well within the second cache */
    FEWEST_BATCH_ROWS = 256,      /* below this, calls cost more than cache misses do */
    FEWEST_COLLECTED_ROWS = 2048, /* the same for a large plan, whose nodes miss the cache themselves */
    MOST_BATCH_ROWS = 8192,
    KEPT_BYTES = 512 << 10, /* that a collector should have to keep at once */
};

static void *lasting(ort_worker *w, size_t count, size_t size) {
    return ort_trap_memory(&w->evaluator.trap, ort_arena_zeroed(&w->evaluator.lasting, count * size));
}

static size_t fewest_batch_rows(const ort_worker *w) {
    return w->evaluator.collector ? FEWEST_COLLECTED_ROWS : FEWEST_BATCH_ROWS;
}

static void set_up(ort_worker *w) {
    ort_evaluator *e = &w->evaluator;
    const ort_program *program = w->walk->program;
    ort_evaluator_init(e, program, !w->task->options->no_prune);
    e->pruner.findings = w->walk->findings;
    ort_trap_check(&e->trap, ort_run_init(&w->run, program, e->trap.err));
    w->tallies = ort_trap_memory(
        &e->trap, ort_spill_zeroed(w->budget, &w->tallies_mapping, program->result_count * sizeof *w->tallies));
    for (size_t i = 0; i < program->result_count; i++)
        ort_tally_init(&w->tallies[i], &program->results[i], w->budget, &e->trap);
    size_t most_inputs = 0;
    for (size_t i = 0; i < program->sink_count; i++)
        most_inputs = ORTHANT_MAX(most_inputs, program->sinks[i].input_count);
    w->inputs = lasting(w, most_inputs, sizeof *w->inputs);
    w->checks = lasting(w, program->check_count, sizeof(void *));
    w->sinks = lasting(w, program->sink_count, sizeof(void *));
    w->batch_rows = fewest_batch_rows(w);
    if (w->task->options->remember)
        ort_trap_check(&e->trap, ort_condition_recorder_init(&w->recorder, program, w->budget, e->trap.err));
    w->unread = (ort_unread){program, {.budget = w->budget}};
    if (ort_is_approximate(w->task)) w->uncertain_cells = ort_uncertain_cells_open(e);
}

void ort_worker_free(ort_worker *w) {
    for (size_t i = 0; w->tallies && i < w->evaluator.program->result_count; i++) ort_tally_free(&w->tallies[i]);
    ort_spill_free(&w->tallies_mapping, w->tallies);
    ort_buffer_free(&w->unread.records);
    ort_uncertain_cells_close(w->uncertain_cells);
    ort_condition_recorder_free(&w->recorder);
    ort_run_free(&w->run);
    ort_evaluator_free(&w->evaluator);
}

void ort_worker_merge(ort_worker *into, ort_worker *other) {
    ort_trap *trap = &into->evaluator.trap;
    const ort_program *program = into->evaluator.program;
    for (size_t i = 0; i < program->result_count; i++) {
        ort_tally_merge(&into->tallies[i], &other->tallies[i]);
        ort_tally_free(&other->tallies[i]);
        ort_tally_init(&other->tallies[i], &program->results[i], other->budget, trap);
        other->tallies[i].trap = &other->evaluator.trap;
    }
    ort_buffer_add(&into->unread.records, other->unread.records.bytes, other->unread.records.size);
    ort_trap_check(trap, ort_buffer_status(&into->unread.records, trap->err));
    ort_buffer_free(&other->unread.records);
    if (other->ungrouped) into->ungrouped = other->ungrouped;
    into->leaves_read += other->leaves_read;
    other->ungrouped = NULL;
    other->leaves_read = 0;
}

static bool is_every_row(ort_evaluator *e, const ort_node *domain) {
    return domain->base->op == ORTHANT_ROWS && ort_size_of(e, domain) == e->rows;
}

/* All the inputs come first, so that a batch that proves too large has added nothing. */
static void fill(ort_worker *w, const ort_sink *sink) {
    ort_evaluator *e = &w->evaluator;
    ort_tally *tally = &w->tallies[sink->result];
    const ort_result_spec *spec = tally->spec;
    ort_advance_to(e, sink->domain);
    ort_placed_cells cells = {&e->pruner.orthant->box, e->first, ort_size_of(e, sink->domain)};
    if (!cells.count) return;
    if (spec->lattice)
        cells.in_one_group = ort_lattice_group(spec->lattice, spec->space->rank, cells.box, &cells.group);
    bool skips_places = spec->lattice && (cells.in_one_group || is_every_row(e, sink->domain));
    for (size_t i = skips_places; i < sink->input_count; i++) ort_advance_to(e, sink->inputs[i].node);
    for (size_t i = skips_places; i < sink->input_count; i++) {
        size_t count = ort_size_of(e, sink->inputs[i].domain);
        const float *narrow =
            ort_tally_takes_narrow(tally, i) ? ort_narrow_values_of(e, sink->inputs[i].node, count) : NULL;
        w->inputs[i] =
            (ort_vector){narrow ? narrow : ort_vector_of(e, sink->inputs[i].node, count), count, narrow != NULL};
    }
    if (spec->lattice && !skips_places) cells.places = w->inputs->data;
    if (w->task->take)
        ort_trap_check(&e->trap,
                       w->task->take(w->task->context, cells.count, w->inputs->data, w->inputs + 1, e->trap.err));
    else if (spec->lattice) ort_tally_add_cells(tally, &cells, w->inputs + 1);
    else ort_tally_add(tally, cells.count, w->inputs);
}

/* Runs the leaf's checks that are among the program's first `count`. False if a row fails any check. */
static bool passes_checks(ort_worker *w, size_t count) {
    ort_evaluator *e = &w->evaluator;
    size_t first = w->done.checks, end = first;
    while (end < w->check_count && (size_t)(w->checks[end] - e->program->checks) < count) end++;
    /* An earlier row may fail a later check. */
    if (end > first && ort_first_failure(e, w->checks + first, end - first).fault)
        w->failure = ort_first_failure(e, w->checks + first, w->check_count - first);
    w->done.checks = end;
    return !w->failure.fault;
}

/* Each check runs beside the sink that needs it, so that the vectors that they share can be freed early. */
static void take_steps(ort_worker *w) {
    ort_trap_check(&w->evaluator.trap, ort_check_interrupt(w->evaluator.trap.err));
    for (; w->done.sinks < w->sink_count; w->done.sinks++) {
        if (!passes_checks(w, w->sinks[w->done.sinks]->checks_before)) return;
        fill(w, w->sinks[w->done.sinks]);
    }
    passes_checks(w, SIZE_MAX);
}

/* Each function that may raise is called through here, by one that may not. */
static ort_status attempt(ort_worker *w, void (*work)(ort_worker *)) {
    ort_trap *trap = &w->evaluator.trap;
    trap->status = ORTHANT_OK;
    w->evaluator.wants_fewer_rows = false;
    if (!setjmp(trap->exit)) work(w);
    return trap->status;
}

/* Rows that need too much memory together are halved, and go on from the step that they had reached. */
static ort_status run_batch(ort_worker *w, size_t first, size_t rows, ort_steps done) {
    ort_begin_batch(&w->evaluator, first, rows);
    w->done = done;
    ort_status status = attempt(w, take_steps);
    if (status == ORTHANT_OK) ort_condition_recorder_see_batch(&w->recorder, &w->evaluator);
    if (!w->evaluator.wants_fewer_rows) return status;
    done = w->done;
    w->batch_rows = ORTHANT_MIN(w->batch_rows, rows / 2);
    ORTHANT_TRY(run_batch(w, first, rows / 2, done));
    return w->failure.fault ? ORTHANT_OK : run_batch(w, first + rows / 2, rows - rows / 2, done);
}

static void adapt_batch_rows(ort_worker *w) {
    const ort_evaluator *e = &w->evaluator;
    if (e->rows < w->batch_rows) return;
    size_t kept = e->collector ? ort_collector_peak(e->collector) : 0;
    size_t used = kept ? kept : e->arena.total, room = kept ? KEPT_BYTES : BATCH_BYTES;
    bool cheap = 2 * used < (w->batch_rows < fewest_batch_rows(w) ? 16 * room : room);
    if (cheap && w->batch_rows < MOST_BATCH_ROWS) w->batch_rows *= 2;
    else if (used > 2 * room && w->batch_rows >= 2 * fewest_batch_rows(w)) w->batch_rows /= 2;
}

static bool is_outranked(ort_worker *w, const ort_sink *sink) {
    const ort_tally *tally = &w->tallies[sink->result];
    if (!tally->spec->kept || tally->spec->key_count) return false;
    return ort_top_outranks(tally,
                            ort_prune_range(&w->evaluator.pruner, sink->inputs[tally->spec->order_count].node).high);
}

static void take_answer(ort_tally *tally, const ort_answer *answer) {
    ort_tally_add_sum(tally, answer->group, answer->count, answer->sum);
    tally->max_error = ORTHANT_MAX(tally->max_error, answer->error);
}

/* Takes what the abstracts answer, and lists what is left for the data. */
static void consult_abstracts(ort_worker *w) {
    ort_pruner *pruner = &w->evaluator.pruner;
    const ort_program *program = pruner->program;
    for (const ort_check *check = program->checks; check < program->checks + program->check_count; check++)
        if (ort_may_fail(pruner, check)) w->checks[w->check_count++] = check;
    for (const ort_sink *sink = program->sinks; sink < program->sinks + program->sink_count; sink++) {
        ort_answer answer;
        if (is_outranked(w, sink)) continue;
        if (ort_needs_data(pruner, sink, &answer)) w->sinks[w->sink_count++] = sink;
        else if (answer.reached && !w->walk->listed) take_answer(&w->tallies[sink->result], &answer);
    }
}

static void put_off(ort_worker *w) {
    ort_evaluator *e = &w->evaluator;
    ort_unread_leaf *leaf =
        ort_trap_memory(&e->trap, ort_buffer_extend(&w->unread.records, ort_unread_size(&w->unread)));
    *leaf = (ort_unread_leaf){w->run.code + e->leaf.index, 0};
    for (size_t i = 0; i < e->program->stream_count; i++) leaf->entries[i] = *w->run.view[i];
    for (const ort_sink **sink = w->sinks; !w->walk->only_lists && sink < w->sinks + w->sink_count; sink++) {
        ort_tally *tally = &w->tallies[(*sink)->result];
        if (ort_add_leaf_bounds(&e->pruner, *sink, leaf->code, tally)) continue;
        leaf->importance = INFINITY;
        w->ungrouped = tally->spec;
    }
    ort_trap_check(&e->trap, ort_check_interrupt(e->trap.err));
}

/* Leaves the sinks for which the stored values will do. */
static void fill_uncertain(ort_worker *w) {
    size_t left = 0;
    for (size_t i = 0; i < w->sink_count; i++)
        if (!ort_uncertain_cells_fill(w->uncertain_cells, w->sinks[i], &w->tallies[w->sinks[i]->result]))
            w->sinks[left++] = w->sinks[i];
    w->sink_count = left;
}

static ort_status show_watchers(const ort_worker *w, ort_error *err) {
    const ort_leaf *leaf = &w->evaluator.leaf;
    for (const ort_leaf_watcher *watcher = w->task->watchers; watcher < w->task->watchers + w->task->watcher_count;
         watcher++)
        for (size_t i = 0; i < leaf->program->stream_count; i++)
            if (ort_stream_is_walked(&leaf->program->streams[i]) && leaf->streams[i].visit == leaf->visit)
                ORTHANT_TRY(watcher->take(watcher->context, leaf->program->streams[i].column,
                                          &w->run.boxes[leaf->index], &leaf->streams[i].values, err));
    return ORTHANT_OK;
}

static ort_status visit(ort_worker *w, size_t index) {
    ort_evaluator *e = &w->evaluator;
    w->check_count = w->sink_count = 0;
    if (w->run.boxes[index].cells) {
        ort_run_enter(&w->run, index, &e->pruner);
        ORTHANT_TRY(attempt(w, consult_abstracts));
    }
    if (!w->check_count && !w->sink_count) {
        ort_leaf_skip(&e->leaf);
        return ORTHANT_OK;
    }
    if (w->task->options->explain) {
        for (size_t i = 0; i < e->program->stream_count; i++) w->bytes_expected += w->run.view[i]->ref.size;
        w->leaves_read++;
        return ORTHANT_OK;
    }
    ort_leaf_enter(&e->leaf, &w->run, index);
    if ((ort_puts_off_reading(w->task) || w->walk->only_lists) && !w->walk->listed) return attempt(w, put_off);
    if (w->uncertain_cells) ORTHANT_TRY(attempt(w, fill_uncertain));
    ort_condition_recorder_begin_leaf(&w->recorder, e);
    for (size_t first = 0, end = w->run.boxes[index].cells, rows; first < end && !w->failure.fault; first += rows) {
        rows = ORTHANT_MIN(w->batch_rows, end - first);
        ORTHANT_TRY(run_batch(w, first, rows, (ort_steps){0}));
        adapt_batch_rows(w);
    }
    if (!w->failure.fault) ort_condition_recorder_end_leaf(&w->recorder, e, w->checks, w->check_count);
    w->leaves_read += e->leaf.was_read;
    return w->task->watcher_count ? show_watchers(w, e->trap.err) : ORTHANT_OK;
}

/* An operation that runs a script a window at a time reports its own. */
static void report_progress(const ort_worker *w) {
    if (w->task->take || !w->run.count || !ort_caller_current()) return;
    uint64_t cells = 0, all = ort_layout_whole(&w->walk->program->space.layout).cells;
    for (size_t i = 0; i < w->run.count; i++) cells += w->run.boxes[i].cells;
    ort_progress_add((double)cells / (double)ORTHANT_MAX(all, 1));
}

/* Runs are dealt in order and each is finished, so the first row that fails is among those that the workers find. */
static ort_status take_runs(ort_worker *w, ort_error *err) {
    do {
        ORTHANT_TRY(ort_walk_next(w->walk, &w->evaluator.pruner, &w->run, err));
        for (size_t i = 0; i < w->run.count && !w->failure.fault; i++) ORTHANT_TRY(visit(w, i));
        report_progress(w);
    } while (w->run.count && !w->failure.fault);
    return ORTHANT_OK;
}

static void flush_tallies(ort_worker *w) {
    for (size_t i = 0; i < w->evaluator.program->result_count; i++) ort_tally_flush(&w->tallies[i]);
}

ort_status ort_worker_run(ort_worker *worker, ort_error *err) {
    worker->evaluator.trap.err = err;
    ort_status status = worker->tallies ? ORTHANT_OK : attempt(worker, set_up);
    if (status == ORTHANT_OK) status = take_runs(worker, err);
    ort_walk_stop(worker->walk);
    return status == ORTHANT_OK ? attempt(worker, flush_tallies) : status;
}
