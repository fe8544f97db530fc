#include "exec/worker.h"

#include "base/caller.h"
#include "base/threads.h"
#include "exec/approx/refine.h"

static ort_status show_watchers(void *worker, ort_feed *feed, const ort_leaf_job *job, ort_error *err) {
    (void)job;
    const ort_task *task = ((const ort_worker *)worker)->task;
    const ort_program_stream *streams = feed->program->streams;
    for (const ort_leaf_watcher *watcher = task->watchers; watcher < task->watchers + task->watcher_count; watcher++)
        for (size_t i = 0; i < feed->program->stream_count; i++)
            if (ort_stream_is_walked(&streams[i]) && feed->leaf.streams[i].visit == feed->leaf.visit)
                ORTHANT_TRY(watcher->take(watcher->context, streams[i].column, &feed->pruner.orthant->box,
                                          &feed->leaf.streams[i].values, err));
    return ORTHANT_OK;
}

static void set_up(ort_worker *w) {
    ort_feed *feed = &w->feed;
    ort_trap *trap = &feed->trap;
    const ort_program *program = feed->program = w->walk->program;
    feed->take = w->task->take;
    feed->context = w->task->context;
    ort_trap_check(trap, ort_pruner_init(&feed->pruner, program, !w->task->options->no_prune, trap->err));
    feed->pruner.findings = w->walk->findings;
    ort_leaf_init(&feed->leaf, program, trap);
    ort_trap_check(trap, ort_run_init(&w->run, program, trap->err));
    feed->tallies = ort_trap_memory(
        trap, ort_spill_zeroed(w->budget, &w->tallies_mapping, program->result_count * sizeof(ort_tally)));
    for (size_t i = 0; i < program->result_count; i++)
        ort_tally_init(&feed->tallies[i], &program->results[i], w->budget, trap);
    w->job.checks = ort_feed_memory(feed, program->check_count, sizeof(void *));
    w->job.sinks = ort_feed_memory(feed, program->sink_count, sizeof(void *));
    w->unread = (ort_unread){program, {.budget = w->budget}};
    if (w->task->options->remember)
        w->observers[w->observer_count++] = ort_condition_recorder_open(&w->recorder, feed, w->budget);
    if (w->task->watcher_count) w->observers[w->observer_count++] = (ort_observer){show_watchers, w};
    if (ort_is_approximate(w->task)) w->uncertain_cells = ort_uncertain_cells_open(feed);
}

void ort_worker_free(ort_worker *w) {
    if (w->backend_state) w->pass->backend->close(w->backend_state);
    for (size_t i = 0; w->feed.tallies && i < w->feed.program->result_count; i++) ort_tally_free(&w->feed.tallies[i]);
    ort_spill_free(&w->tallies_mapping, w->feed.tallies);
    ort_buffer_free(&w->unread.records);
    ort_uncertain_cells_close(w->uncertain_cells);
    ort_buffer_free(&w->recorder.empty_leaves);
    ort_run_free(&w->run);
    ort_pruner_free(&w->feed.pruner);
    ort_leaf_free(&w->feed.leaf);
    ort_arena_free(&w->feed.arena);
}

void ort_worker_merge(ort_worker *into, ort_worker *other) {
    ort_trap *trap = &into->feed.trap;
    const ort_program *program = into->feed.program;
    for (size_t i = 0; i < program->result_count; i++) {
        ort_tally_merge(&into->feed.tallies[i], &other->feed.tallies[i]);
        ort_tally_free(&other->feed.tallies[i]);
        ort_tally_init(&other->feed.tallies[i], &program->results[i], other->budget, trap);
        other->feed.tallies[i].trap = &other->feed.trap;
    }
    ort_buffer_add(&into->unread.records, other->unread.records.bytes, other->unread.records.size);
    ort_trap_check(trap, ort_buffer_status(&into->unread.records, trap->err));
    ort_buffer_free(&other->unread.records);
    if (other->ungrouped) into->ungrouped = other->ungrouped;
    into->leaves_read += other->leaves_read;
    other->ungrouped = NULL;
    other->leaves_read = 0;
}

/* Sets the trap, and turns what `work` raises into a status. */
static ort_status attempt(ort_worker *w, void (*work)(ort_worker *)) {
    w->feed.trap.status = ORTHANT_OK;
    if (!setjmp(w->feed.trap.exit)) work(w);
    return w->feed.trap.status;
}

static bool is_outranked(ort_worker *w, const ort_sink *sink) {
    const ort_tally *tally = &w->feed.tallies[sink->result];
    if (!tally->spec->kept || tally->spec->key_count) return false;
    return ort_top_outranks(tally, ort_prune_range(&w->feed.pruner, sink->inputs[tally->spec->order_count].node).high);
}

static void take_answer(ort_tally *tally, const ort_answer *answer) {
    ort_tally_add_sum(tally, answer->group, answer->count, answer->sum);
    tally->max_error = ORTHANT_MAX(tally->max_error, answer->error);
}

/* Takes what the abstracts answer, and lists what is left for the data. */
static void consult_abstracts(ort_worker *w) {
    ort_pruner *pruner = &w->feed.pruner;
    const ort_program *program = pruner->program;
    for (const ort_check *check = program->checks; check < program->checks + program->check_count; check++)
        if (ort_may_fail(pruner, check)) w->job.checks[w->job.check_count++] = check;
    for (const ort_sink *sink = program->sinks; sink < program->sinks + program->sink_count; sink++) {
        ort_answer answer;
        if (is_outranked(w, sink)) continue;
        if (ort_needs_data(pruner, sink, &answer)) w->job.sinks[w->job.sink_count++] = sink;
        else if (answer.reached && !w->walk->listed) take_answer(&w->feed.tallies[sink->result], &answer);
    }
}

static void list_leaf(ort_worker *w) {
    ort_trap *trap = &w->feed.trap;
    ort_unread_leaf *leaf = ort_trap_memory(trap, ort_buffer_extend(&w->unread.records, ort_unread_size(&w->unread)));
    *leaf = (ort_unread_leaf){w->run.code + w->feed.leaf.index, 0};
    for (size_t i = 0; i < w->feed.program->stream_count; i++) leaf->entries[i] = *w->run.view[i];
    if (!w->walk->only_lists) ort_bound_unread_leaf(w, leaf);
    ort_trap_check(trap, ort_check_interrupt(trap->err));
}

static void fill_uncertain(ort_worker *w) { ort_uncertain_cells_fill(w->uncertain_cells, &w->job); }

static ort_status visit(ort_worker *w, size_t index) {
    w->job.rows = w->run.boxes[index].cells;
    w->job.check_count = w->job.sink_count = 0;
    ort_run_enter(&w->run, index, &w->feed.pruner);
    ORTHANT_TRY(attempt(w, consult_abstracts));
    if (!w->job.check_count && !w->job.sink_count) {
        ort_leaf_skip(&w->feed.leaf);
        return ORTHANT_OK;
    }
    if (w->mode == ORTHANT_COUNT_LEAVES) {
        for (size_t i = 0; i < w->feed.program->stream_count; i++) w->bytes_expected += w->run.view[i]->ref.size;
        w->leaves_read++;
        return ORTHANT_OK;
    }
    ort_leaf_enter(&w->feed.leaf, &w->run, index);
    if (w->mode == ORTHANT_LIST_LEAVES) return attempt(w, list_leaf);
    w->is_reading = true;
    return w->uncertain_cells ? attempt(w, fill_uncertain) : ORTHANT_OK;
}

/* An operation that runs a script a window at a time reports its own. */
static void report_progress(const ort_worker *w) {
    if (w->task->take || !w->run.count || !ort_caller_current()) return;
    uint64_t cells = 0, all = ort_layout_whole(&w->walk->program->space.layout).cells;
    for (size_t i = 0; i < w->run.count; i++) cells += w->run.boxes[i].cells;
    ort_progress_add((double)cells / (double)ORTHANT_MAX(all, 1));
}

/* Runs are dealt in order and each is finished, so the first row that fails is among those that the workers find. */
static ort_status next_leaf(ort_feed *feed, const ort_leaf_job **out, ort_error *err) {
    ort_worker *w = (ort_worker *)feed;
    w->leaves_read += w->is_reading && feed->leaf.was_read;
    for (size_t i = 0; i < w->observer_count && w->is_reading && !feed->failure.fault; i++)
        ORTHANT_TRY(w->observers[i].see(w->observers[i].context, feed, &w->job, err));
    for (w->is_reading = false; !w->is_reading && !feed->failure.fault;) {
        size_t index = w->visited;
        for (; index < w->run.count && !w->run.boxes[index].cells; index++) ort_leaf_skip(&feed->leaf);
        if (index < w->run.count) {
            w->visited = index + 1;
            ORTHANT_TRY(visit(w, index));
            continue;
        }
        report_progress(w);
        w->visited = 0;
        ORTHANT_TRY(ort_walk_next(w->walk, &feed->pruner, &w->run, err));
        if (!w->run.count) break;
    }
    *out = w->is_reading ? &w->job : NULL;
    return ORTHANT_OK;
}

static void flush_tallies(ort_worker *w) {
    for (size_t i = 0; i < w->feed.program->result_count; i++) ort_tally_flush(&w->feed.tallies[i]);
}

ort_status ort_worker_run(ort_worker *w, ort_worker_mode mode, ort_error *err) {
    w->mode = mode;
    w->visited = w->run.count; /* the last round may have stopped within a run */
    w->feed.next = next_leaf;
    w->feed.trap.err = err;
    ort_status status = w->feed.tallies ? ORTHANT_OK : attempt(w, set_up);
    if (status == ORTHANT_OK)
        status = mode == ORTHANT_READ_LEAVES ? w->pass->backend->run(w->pass->code, &w->backend_state, &w->feed, err)
                                             : next_leaf(&w->feed, &(const ort_leaf_job *){0}, err);
    ort_walk_stop(w->walk);
    return status == ORTHANT_OK ? attempt(w, flush_tallies) : status;
}
