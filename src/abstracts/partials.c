#include "abstracts/partials.h"

#include "abstracts/request.h"
#include "tree/cells.h"

struct ort_partials {
    ort_submitted_job *job;
    ort_buffer *room;
};

static void close_partials(void *partials) { ort_submitted_job_close(((ort_partials *)partials)->job); }

ort_partials *ort_partials_make(ort_abstract_job *job, size_t part, const ort_layout *cut) {
    ort_scope *scope = job->scope;
    ort_partials *self = ort_scope_copy(scope, &(ort_partials){.room = ort_scope_buffer(scope)}, sizeof *self);
    const json_t *order = ort_scope_json(scope, json_pack("{sOsI}", "options", job->options, "part", (json_int_t)part));
    ort_job_spec spec = {ORTHANT_JOB_ABSTRACT, job->published, ort_scope_dump(scope, order),
                         &job->query,          .cut = cut,     .is_by_leaf = !job->published->is_grid};
    ort_scope_defer(scope, close_partials, self);
    ORTHANT_DO(scope, job->runner->submit(&spec, &self->job, ort_scope_error(scope)));
    return self;
}

bool ort_partials_next(ort_scope *scope, const ort_partials *partials, const ort_box *window, size_t *position,
                       ort_cursor *partial) {
    ort_submitted_job *job = partials->job;
    ORTHANT_DO(scope, ort_check_interrupt(ort_scope_error(scope)));
    while (*position < job->task_count) {
        ort_box box = job->runner->box_of(job, (*position)++);
        if (!ort_box_intersect(job->layout.dimensions, &box, window).cells) continue;
        ORTHANT_DO(scope, job->runner->fetch(job, *position - 1, partials->room, partial, ort_scope_error(scope)));
        return partial->at;
    }
    return false;
}

void ort_partial_check(ort_scope *scope, ort_cursor rest) {
    if (rest.failed || rest.left) ort_raise(scope, ORTHANT_CORRUPT, "a task's results do not fit the abstract");
}

typedef struct assignment {
    ort_dataset *dataset;
    const char *order;
    const ort_box *box;
    const ort_query_options *options;
    ort_buffer *out;
} assignment;

static void write_partial(ort_scope *scope, const void *context) {
    const assignment *self = context;
    const json_t *order = ort_scope_parse(scope, self->order);
    ort_abstract_job job = {scope,
                            self->dataset,
                            "",
                            json_object_get(order, "options"),
                            .query = *self->options,
                            .sources = ort_scope_buffer(scope)};
    const ort_abstract_kind *kind;
    ORTHANT_DO(scope, ort_abstract_request_kind(&(ort_abstract_request){job.name, job.options}, &kind,
                                                ort_scope_error(scope)));
    kind->partial(&job, (size_t)json_integer_value(json_object_get(order, "part")), self->box, self->out);
}

ort_status ort_partial_write(ort_dataset *dataset, const char *order, const ort_box *box,
                             const ort_query_options *options, ort_buffer *out, ort_error *err) {
    return ort_scope_run(&(ort_scope){options->threads}, write_partial,
                         &(assignment){dataset, order, box, options, out}, err);
}
