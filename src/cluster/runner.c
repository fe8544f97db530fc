#include "cluster/runner.h"

#include <stdlib.h>

#include "cluster/jobs.h"

typedef struct submitted {
    ort_submitted_job facts;
    ort_job job;
    ort_results results;      /* only its program is used */
    const ort_job_spec *spec; /* while it runs */
} submitted;

static ort_status show_progress(void *context, ort_error *err) {
    (void)err;
    const submitted *self = context;
    self->spec->on_progress(self->spec->context, self->job.scan.share);
    return ORTHANT_OK;
}

static ort_status submit(const ort_job_spec *spec, ort_submitted_job **out, ort_error *err) {
    submitted *self = calloc(1, sizeof *self);
    if (!self) return ort_no_memory(err);
    *out = &self->facts;
    self->facts.runner = &ort_cluster_runner;
    ort_job *job = &self->job;
    ort_query_options options = *spec->options;
    ort_request request = {spec->kind, spec->dataset, spec->text, .options = options, .orders = spec->orders};
    if (!spec->cut) {
        request.options.on_warning = NULL; /* the script has been compiled once already */
        request.options.partial = options.partial = false;
    }
    ort_cut cut = {spec->cut ? *spec->cut : (ort_layout){0}, spec->is_by_leaf};
    ort_status status = ort_job_submit(job, &request, &self->results, NULL, spec->cut ? &cut : NULL, err);
    self->spec = spec;
    job->context = self;
    if (status == ORTHANT_OK) status = ort_job_run(job, &options, spec->on_progress ? show_progress : NULL, err);
    self->facts.program = self->results.program;
    self->facts.layout = job->tasks.layout;
    self->facts.task_count = ort_task_count(&job->tasks);
    size_t *missing = &self->facts.first_missing;
    while (job->places && *missing < self->facts.task_count && ort_job_has_committed(job, *missing)) ++*missing;
    return status;
}

static ort_box box_of(const ort_submitted_job *job, size_t task) {
    return ort_task_box(&((const submitted *)job)->job.tasks, task);
}

static ort_status fetch(ort_submitted_job *job, size_t task, ort_buffer *room, ort_cursor *results, ort_error *err) {
    return ort_job_fetch(&((submitted *)job)->job, task, room, results, err);
}

static void close_job(ort_submitted_job *job, bool discards) {
    submitted *self = (submitted *)job;
    if (discards) ort_job_discard(&self->job);
    ort_job_close(&self->job);
    ort_program_free(self->results.program);
    free(self);
}

const ort_runner ort_cluster_runner = {submit, box_of, fetch, close_job};

void ort_use_cluster(ort_query_options *options, const char *state) {
    options->cluster = state;
    options->runner = &ort_cluster_runner;
}
