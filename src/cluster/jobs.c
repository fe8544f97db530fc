#include "cluster/jobs.h"

#include <stdlib.h>

#include "base/threads.h"

typedef struct submission {
    ort_job *job;
    const ort_request *request;
    ort_results *results;
    ort_merger *merger;
    const ort_cut *cut;
    ort_prepared *prepared;
} submission;

/* Tasks are boxes of one layout, which the options of a command or another release may choose differently. */
static uint64_t shape_of(const ort_layout *layout) {
    size_t size = layout->dimensions * sizeof(uint64_t);
    uint64_t shape = ort_hash_mix(ort_hash_bytes(layout->extent, size), ort_hash_bytes(layout->leaf_shape, size));
    return ort_hash_mix(shape, ort_hash_bytes(layout->splits, layout->split_count));
}

/* On a thread of its own, for the sake of the stack. */
static ort_status plan(void *context, int thread, ort_error *err) {
    (void)thread;
    submission *self = context;
    const ort_request *request = self->request;
    ort_job *job = self->job;
    uint64_t cells = ort_count_in(job->cluster.record.fields, "task_size");
    if (self->cut || (request->function && !*request->text)) {
        job->tasks = !self->cut              ? ort_task_list_for(&request->dataset->layout, false, cells)
                     : self->cut->is_by_leaf ? (ort_task_list){self->cut->layout}
                                             : ort_task_list_for(&self->cut->layout, true, cells);
        return ort_plan_every_task(&job->tasks, err);
    }
    ORTHANT_TRY(ort_request_prepare(request, &self->prepared, err));
    ort_pass *pass = ort_last_pass(self->prepared);
    ort_program *program = self->results->program = ort_program_share(pass->program);
    ORTHANT_TRY(ort_consult_indexes(pass, &(ort_task){&request->options}, err));
    if (self->merger) ORTHANT_TRY(ort_merger_open(self->merger, self->results, err));
    job->tasks = ort_task_list_for(&program->space.layout, program->space.is_grid, cells);
    ORTHANT_TRY(ort_plan_tasks(pass, !request->options.no_prune, &job->tasks, self->merger, err));
    if (self->merger) ort_tallies_write(self->merger->tallies, program->result_count, &job->settled);
    return ort_buffer_status(&job->settled, err);
}

ort_status ort_job_submit(ort_job *job, const ort_request *request, ort_results *results, ort_merger *merger,
                          const ort_cut *cut, ort_error *err) {
    ORTHANT_TRY(ort_request_check(request, err));
    ORTHANT_TRY(ort_cluster_open(request->options.cluster, &job->cluster, err));
    ORTHANT_TRY(ort_cluster_require(&job->cluster, err));
    ort_buffer files = {0};
    ort_request carrying = *request;
    carrying.options.carried_files = &files;
    results->budget.left = ort_results_memory(&request->options);
    submission self = {job, &carrying, results, merger, cut};
    ort_status status = ort_run_threads(1, plan, &self, err);
    ort_prepared_free(self.prepared);
    if (status == ORTHANT_OK) status = ort_request_write(&carrying, &job->request, &job->location, &job->identity, err);
    ort_buffer_free(&files);
    ORTHANT_TRY(status);
    job->kind = request->kind;
    job->identity = ort_hash_mix(job->identity, shape_of(&job->tasks.layout));
    return ort_job_begin(job, err);
}

typedef struct query {
    const ort_query_options *options;
    ort_job job;
    ort_merger merger;
} query;

static ort_status merge(void *context, ort_cursor results, ort_error *err) {
    return ort_merger_add(&((query *)context)->merger, results, err);
}

static ort_status show(void *context, ort_error *err) {
    query *self = context;
    ort_results *preview;
    ORTHANT_TRY(ort_merger_preview(&self->merger, &preview, err));
    preview->scan = self->job.scan;
    self->options->on_estimate(self->options->watcher, preview);
    return ORTHANT_OK;
}

/* Goes on from what gave `status`. */
static ort_status finish(query *self, ort_status status, ort_error *err) {
    self->job.take = merge;
    self->job.context = self;
    if (status == ORTHANT_OK)
        status = ort_job_run(&self->job, self->options, self->options->on_estimate ? show : NULL, err);
    if (status == ORTHANT_OK) status = ort_merger_finish(&self->merger, err);
    if (status == ORTHANT_OK) self->merger.results->scan = self->job.scan;
    status = ort_job_end(&self->job, status, err);
    ort_merger_free(&self->merger);
    ort_job_close(&self->job);
    return status;
}

ort_status ort_query_on_cluster(ort_dataset *dataset, const char *text, const ort_query_options *options,
                                ort_results *results, ort_error *err) {
    query self = {options};
    ort_request request = {ORTHANT_JOB_QUERY, dataset, text, .options = *options};
    return finish(&self, ort_job_submit(&self.job, &request, results, &self.merger, NULL, err), err);
}

static ort_status reopen(query *self, const char *name, ort_request *request, ort_results *results, ort_error *err) {
    ort_job *job = &self->job;
    ORTHANT_TRY(ort_cluster_open(self->options->cluster, &job->cluster, err));
    ORTHANT_TRY(ort_job_load(job, name, ORTHANT_JOB_QUERY, !self->options->partial, err));
    ORTHANT_TRY(ort_request_open(ort_cursor_over(&job->request), request, err));
    ORTHANT_TRY(ort_request_compile(request, &results->program, err));
    if (shape_of(&results->program->space.layout) != shape_of(&job->tasks.layout))
        return ort_fail(err, ORTHANT_CORRUPT, "the tasks of job %s do not fit its query; run it anew", name);
    results->budget.left = ort_results_memory(self->options->memory ? self->options : &request->options);
    ORTHANT_TRY(ort_merger_open(&self->merger, results, err));
    return ort_merger_add(&self->merger, ort_cursor_over(&job->settled), err);
}

ort_status ort_query_resume(const char *name, const ort_query_options *options, ort_results **out, ort_error *err) {
    double start = ort_seconds();
    ort_results *results = calloc(1, sizeof *results);
    if (!results) return ort_no_memory(err);
    query self = {options};
    ort_request request = {0};
    ort_status status = finish(&self, reopen(&self, name, &request, results, err), err);
    ort_request_close(&request);
    results->scan.seconds = ort_seconds() - start;
    if (status == ORTHANT_OK) *out = results;
    else ort_results_free(results);
    return status;
}
