#include "abstracts/partials.h"

#include "abstracts/request.h"

struct ort_shares {
    const ort_abstract_host *host;
    void *hosted;
};

ort_shares *ort_shares_make(ort_abstract_job *job, size_t part, const ort_layout *cut) {
    ort_work *work = job->work;
    ort_shares *self = ort_work_copy(work, &(ort_shares){job->host}, sizeof *self);
    const json_t *order = ort_work_json(work, json_pack("{sOsI}", "options", job->options, "part", (json_int_t)part));
    ORTHANT_DO(work, job->host->open(job->published, ort_work_dump(work, order), cut, &job->query, &self->hosted,
                                     ort_work_error(work)));
    ort_work_defer(work, job->host->close, self->hosted);
    return self;
}

bool ort_shares_next(ort_work *work, const ort_shares *shares, const ort_box *window, size_t *position,
                     ort_cursor *share) {
    ORTHANT_DO(work, shares->host->next(shares->hosted, window, position, share, ort_work_error(work)));
    return share->at;
}

void ort_share_check(ort_work *work, ort_cursor rest) {
    if (rest.failed || rest.left) ort_raise(work, ORTHANT_CORRUPT, "a task's results do not fit the abstract");
}

typedef struct assignment {
    ort_dataset *dataset;
    const char *order;
    const ort_box *box;
    const ort_query_options *options;
    ort_buffer *out;
} assignment;

static void write_share(ort_work *work, const void *context) {
    const assignment *self = context;
    const json_t *order = ort_work_parse(work, self->order);
    ort_abstract_job job = {work,
                            self->dataset,
                            "",
                            json_object_get(order, "options"),
                            .query = *self->options,
                            .sources = ort_work_buffer(work)};
    const ort_abstract_kind *kind;
    ORTHANT_DO(work,
               ort_abstract_request_kind(&(ort_abstract_request){job.name, job.options}, &kind, ort_work_error(work)));
    kind->share(&job, (size_t)json_integer_value(json_object_get(order, "part")), self->box, self->out);
}

ort_status ort_share_write(ort_dataset *dataset, const char *order, const ort_box *box,
                           const ort_query_options *options, ort_buffer *out, ort_error *err) {
    return ort_work_run(&(ort_work){options->threads}, write_share, &(assignment){dataset, order, box, options, out},
                        err);
}
