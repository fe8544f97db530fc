#include "cluster/partials.h"

#include <stdlib.h>

#include "abstracts/partials.h"
#include "base/threads.h"
#include "cluster/bands.h"
#include "cluster/jobs.h"
#include "cluster/values.h"
#include "tree/cells.h"

typedef struct partials {
    ort_job job;
    ort_buffer room;
} partials;

static void close_partials(void *hosted) {
    partials *self = hosted;
    ort_job_close_used(&self->job);
    ort_buffer_free(&self->room);
    free(self);
}

static ort_status open_partials(ort_dataset *dataset, const char *order, const ort_layout *cut,
                                const ort_query_options *options, void **out, ort_error *err) {
    partials *self = calloc(1, sizeof *self);
    if (!self) return ort_no_memory(err);
    ort_request request = {ORTHANT_JOB_ABSTRACT, dataset, order, .options = *options};
    ort_status status =
        ort_job_submit(&self->job, &request, &(ort_results){0}, NULL, &(ort_cut){*cut, !dataset->is_grid}, err);
    if (status == ORTHANT_OK) status = ort_job_run(&self->job, options, NULL, err);
    if (status == ORTHANT_OK) *out = self;
    else close_partials(self);
    return status;
}

static ort_status next_partial(void *hosted, const ort_box *window, size_t *position, ort_cursor *partial,
                               ort_error *err) {
    partials *self = hosted;
    const ort_task_list *tasks = &self->job.tasks;
    ORTHANT_TRY(ort_check_interrupt(err));
    while (*position < ort_task_count(tasks)) {
        ort_box box = ort_task_box(tasks, (*position)++);
        if (ort_box_intersect(tasks->layout.dimensions, &box, window).cells)
            return ort_job_fetch(&self->job, *position - 1, &self->room, partial, err);
    }
    *partial = (ort_cursor){0};
    return ORTHANT_OK;
}

void ort_abstract_updates_use_cluster(ort_abstract_updates *updates, const char *state) {
    static const ort_abstract_host host = {ort_score_on_cluster, open_partials, next_partial, close_partials,
                                           &ort_cluster_bands};
    updates->cluster = state;
    updates->host = &host;
}
