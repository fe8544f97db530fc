#include "exec/execute.h"

#include <math.h>
#include <stdlib.h>

#include "base/caller.h"
#include "base/threads.h"
#include "exec/approx/refine.h"
#include "exec/staging.h"
#include "prune/needs.h"
#include "prune/tags/consult.h"
#include "result/serial.h"

/* In order of preference. The last must decline nothing. */
static const ort_backend *const backends[] = {&ort_vector_backend};

typedef struct job {
    ort_pass *pass;
    const ort_task *task;
    ort_results *results;
    ort_walk walk;
    ort_worker *workers;
    int threads;
    ort_unread next; /* the leaves of an approximate query's next round */
    bool meets_tape;
    bool has_estimate;   /* there is none while the groups of some leaves are unknown */
    ort_failure failure; /* the earliest so far */
} job;

static ort_status work(void *context, int thread, ort_error *err) {
    job *self = context;
    ort_worker *worker = &self->workers[thread];
    worker->pass = self->pass;
    worker->walk = &self->walk;
    worker->task = self->task;
    worker->budget = &self->results->budget;
    if (self->task->options->explain) return ort_worker_run(worker, ORTHANT_COUNT_LEAVES, err);
    bool lists = (ort_puts_off_reading(self->task) || self->walk.only_lists) && !self->walk.listed;
    return ort_worker_run(worker, lists ? ORTHANT_LIST_LEAVES : ORTHANT_READ_LEAVES, err);
}

static void merge_and_finish(job *self, ort_trap *trap) {
    ort_results *results = self->results;
    ort_worker *all = self->workers;
    size_t count = results->program->result_count;
    for (int thread = 1; thread < self->threads; thread++) ort_worker_merge(all, &self->workers[thread]);
    results->scan.leaves_read = all->leaves_read;
    if (self->task->unfinished) {
        ort_tallies_write(all->feed.tallies, count, self->task->unfinished);
        ort_trap_check(trap, ort_buffer_status(self->task->unfinished, trap->err));
        return;
    }
    ort_results_clear(results);
    results->items = ort_trap_memory(trap, ort_arena_zeroed(&results->arena, count * sizeof *results->items));
    self->has_estimate = !all->ungrouped;
    if (results->is_approximate) ort_refine(all, results, &self->next);
    for (size_t i = 0; i < count && !results->is_approximate; i++) {
        ort_tally_finish(&all->feed.tallies[i], results, &results->items[i]);
        ort_tally_free(&all->feed.tallies[i]);
    }
}

static ort_status finish(job *self, ort_error *err) {
    ort_trap *trap = &self->workers[0].feed.trap;
    trap->err = err;
    if (!setjmp(trap->exit)) merge_and_finish(self, trap);
    return trap->status;
}

static ort_status run_walk(job *self, ort_error *err) {
    ORTHANT_TRY(ort_run_threads(self->threads, work, self, err));
    for (int i = 0; i < self->threads; i++) {
        self->failure = ort_earlier_failure(self->failure, self->workers[i].feed.failure);
        self->workers[i].feed.failure = (ort_failure){0};
    }
    return ORTHANT_OK;
}

/* A leaf that is still on tape may hold an earlier failure. */
static ort_status read_round(void *context, const ort_unread *leaves, uint64_t *end, ort_error *err) {
    job *self = context;
    ort_walk_return_to(&self->walk, leaves);
    ORTHANT_TRY(run_walk(self, err));
    if (self->failure.fault) *end = self->failure.leaf;
    return ORTHANT_OK;
}

static ort_status read_next(job *self, ort_error *err) {
    return self->meets_tape ? ort_read_as_recalled(&self->next, read_round, self, err)
                            : read_round(self, &self->next, &(uint64_t){0}, err);
}

/* With tape, the walk takes only what the abstracts answer, and lists the leaves that are left. */
static ort_status walk_and_read(job *self, ort_error *err) {
    ORTHANT_TRY(run_walk(self, err));
    if (!self->walk.only_lists) return ORTHANT_OK;
    for (int i = 0; i < self->threads; i++) {
        ort_buffer *listed = &self->workers[i].unread.records;
        ort_buffer_add(&self->next.records, listed->bytes, listed->size);
        ort_buffer_free(listed);
    }
    ORTHANT_TRY(ort_buffer_status(&self->next.records, err));
    ort_progress_set(0);
    ORTHANT_TRY(read_next(self, err));
    self->next.records.size = 0;
    return ORTHANT_OK;
}

static ort_status check_rows(const job *self, ort_error *err) {
    return self->failure.fault ? ort_report_failure(self->pass->dataset, self->results->program, self->failure, err)
                               : ORTHANT_OK;
}

static ort_status explain(const job *self, ort_error *err) {
    for (int i = 0; i < self->threads; i++) {
        self->results->scan.leaves_read += self->workers[i].leaves_read;
        self->results->scan.bytes_read += self->workers[i].bytes_expected;
    }
    ort_program_explain(self->results->program, self->walk.findings, &self->results->plan);
    ORTHANT_TRY(ort_program_forecast(self->results->program, self->walk.findings, self->task->window,
                                     !self->task->options->no_prune, &self->results->plan,
                                     &self->results->scan.packs_recalled, err));
    return ort_buffer_status(&self->results->plan, err);
}

static ort_status show_estimate(job *self, ort_error *err) {
    const ort_query_options *options = self->task->options;
    if (!options->on_estimate || !self->has_estimate) return ORTHANT_OK;
    ort_results *estimate = ort_results_split_off(self->results);
    if (!estimate) return ort_no_memory(err);
    options->on_estimate(options->watcher, estimate);
    return ORTHANT_OK;
}

static ort_status remember(job *self, ort_error *err) {
    const ort_query_options *options = self->task->options;
    ort_buffer *empty_leaves = &self->workers->recorder.empty_leaves;
    for (const ort_worker *other = self->workers + 1; other < self->workers + self->threads; other++) {
        ORTHANT_TRY(ort_buffer_status(&other->recorder.empty_leaves, err));
        if (other->recorder.empty_leaves.size)
            ort_buffer_add(empty_leaves, other->recorder.empty_leaves.bytes, other->recorder.empty_leaves.size);
    }
    bool kept;
    ORTHANT_TRY(ort_remember(self->results->program, self->pass->dataset->store, empty_leaves, &kept, err));
    if (!kept && options->on_warning)
        options->on_warning(options->context, "the conditions could not be remembered: the cache is off, full or "
                                              "read-only; see ORTHANT_CACHE and ORTHANT_CACHE_SIZE");
    return ORTHANT_OK;
}

static ort_status run(job *self, ort_error *err) {
    ORTHANT_TRY(walk_and_read(self, err));
    ORTHANT_TRY(check_rows(self, err));
    if (self->task->options->remember) ORTHANT_TRY(remember(self, err));
    if (self->task->take) return ORTHANT_OK;
    if (self->task->options->explain) return explain(self, err);
    ORTHANT_TRY(finish(self, err));
    while (self->next.records.size) {
        ORTHANT_TRY(show_estimate(self, err));
        ORTHANT_TRY(read_next(self, err));
        ORTHANT_TRY(check_rows(self, err));
        ORTHANT_TRY(finish(self, err));
    }
    return ORTHANT_OK;
}

int64_t ort_results_memory(const ort_query_options *options) { return ort_budget_size(options->memory); }

/* The program holds the edges of the histograms, and may take half before it spills. */
static int64_t memory_beside(const ort_program *program, const ort_query_options *options) {
    int64_t all = ort_results_memory(options);
    return all - ORTHANT_MIN((int64_t)program->arena.total, all / 2);
}

/* A script is run a window at a time until it has covered the dataset, so the indexes are asked about all of it. */
ort_status ort_consult_indexes(ort_pass *pass, const ort_task *task, ort_error *err) {
    bool reads_no_leaf = ort_is_approximate(task) && isinf(task->options->tolerance);
    if (pass->findings.has_consulted || task->options->no_prune || reads_no_leaf) return ORTHANT_OK;
    pass->findings.has_consulted = true;
    ORTHANT_TRY(ort_condition_cache_apply(pass->program, &pass->findings, pass->dataset->store, err));
    return ort_consult_tags(pass->dataset, pass->program, &pass->findings, task->take ? NULL : task->window, err);
}

/* Once per script, requests its packs from tape in one batch. */
static ort_status request_script_recall(ort_pass *pass, const ort_task *task, ort_error *err) {
    if (!task->take || pass->has_requested_recall) return ORTHANT_OK;
    pass->has_requested_recall = true;
    return ort_script_request_recall(pass->program, &pass->findings, task->window, !task->options->no_prune, err);
}

static ort_status choose_backend(ort_pass *pass, ort_error *err) {
    for (size_t i = 0; !pass->code && i < ORTHANT_COUNT(backends); i++)
        ORTHANT_TRY((pass->backend = backends[i])->prepare(pass->program, &pass->code, err));
    return ORTHANT_OK;
}

void ort_pass_free(ort_pass *pass) {
    if (pass->code && pass->backend->release) pass->backend->release(pass->code);
    ort_findings_free(&pass->findings);
    ort_program_free(pass->program);
}

ort_status ort_execute(ort_pass *pass, const ort_task *task, ort_results *results, ort_error *err) {
    const ort_query_options *options = task->options;
    results->budget.left = memory_beside(results->program, options);
    if (!task->take) ort_progress_set(0); /* reading files may have come first */
    results->is_approximate = ort_is_approximate(task);
    if (results->is_approximate && (options->explain || options->no_prune))
        return ort_fail(err, ORTHANT_INVALID, "an approximate query cannot also have --explain or --no-prune");
    if (options->remember && (results->is_approximate || options->explain))
        return ort_fail(err, ORTHANT_INVALID,
                        "--remember needs a whole scan, so it cannot go with --approximate, --tolerance or --explain");
    if (results->is_approximate) ORTHANT_TRY(ort_check_boundable(results->program, err));
    ORTHANT_TRY(ort_consult_indexes(pass, task, err));
    ORTHANT_TRY(request_script_recall(pass, task, err));
    if (!options->explain) ORTHANT_TRY(choose_backend(pass, err));
    uint64_t recalled_before = ort_program_packs_recalled(results->program);
    ort_scan *scan = &results->scan;
    *scan = (ort_scan){.leaves_total = ort_layout_whole(&results->program->space.layout).leaves,
                       .threads = ort_thread_count(options->threads),
                       .isa = ort_kernels_best()->isa};
    job self = {pass,
                task,
                results,
                .threads = (int)ORTHANT_MIN((uint64_t)scan->threads, ORTHANT_MAX(scan->leaves_total, 1)),
                .next = {results->program, {.budget = &results->budget}},
                .meets_tape = !task->take && ort_program_meets_tape(results->program)};
    ort_status status = ort_walk_init(&self.walk, results->program, task->window, self.threads, err);
    self.walk.findings = &pass->findings;
    bool reads_at_once = !options->explain && !ort_puts_off_reading(task);
    self.walk.only_lists = reads_at_once && self.meets_tape;
    if (status == ORTHANT_OK && reads_at_once && !self.meets_tape) status = ort_walk_start_prefetcher(&self.walk, err);
    if (status == ORTHANT_OK)
        status =
            (self.workers = calloc((size_t)self.threads, sizeof *self.workers)) ? run(&self, err) : ort_no_memory(err);
    for (int i = 0; self.workers && i < self.threads; i++) ort_worker_free(&self.workers[i]);
    free(self.workers);
    scan->packs_recalled += ort_program_packs_recalled(results->program) - recalled_before;
    ort_buffer_free(&self.next.records);
    ort_walk_free(&self.walk);
    return ort_budget_explain(&results->budget, status, err);
}
