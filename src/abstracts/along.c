#include "abstracts/along.h"

#include "dataset/deferred.h"
#include "write/commit.h"

typedef struct task {
    ort_dataset *dataset;
    const ort_query_options *options;
    ort_watched_scan scan;
    void *context;
} task;

static void scan_and_commit(ort_work *work, const void *context) {
    const task *self = context;
    const ort_abstract_requests *asked = self->options->abstracts;
    ort_error *err = ort_work_error(work);
    ORTHANT_DO(work, ort_dataset_check_changeable(self->dataset, err));
    ORTHANT_DO(work, ort_upkeep_check(self->dataset, asked, err));
    ort_abstract_request *requests = ort_work_copy(work, asked->items, asked->count * sizeof *requests);
    ort_leaf_watcher *watchers = ort_work_zeroed(work, asked->count, sizeof *watchers);
    size_t watching = 0;
    for (ort_abstract_request *request = requests; request < requests + asked->count; request++) {
        const ort_abstract_kind *kind;
        ORTHANT_DO(work, ort_abstract_request_kind(request, &kind, err));
        if (!kind || !kind->watch) continue;
        watchers[watching] = kind->watch(&(ort_abstract_job){work, self->dataset, request->name, request->options,
                                                             .query = {.memory = self->options->memory}});
        request->given = watchers[watching++].context;
    }
    ORTHANT_DO(work, self->scan(self->context, watchers, watching, err));
    ort_upkeep upkeep = {work->threads, work->on_message, work->context, {requests, asked->count}};
    ORTHANT_DO(work, ort_commit_abstracts(self->dataset, &upkeep, err));
}

ort_status ort_abstract_along(ort_dataset *dataset, const ort_query_options *options, ort_watched_scan scan,
                              void *context, ort_error *err) {
    if (options->explain || options->cluster)
        return ort_fail(err, ORTHANT_INVALID, "--abstract goes with neither --explain nor --cluster");
    return ort_work_run(&(ort_work){options->threads, options->on_warning, options->context}, scan_and_commit,
                        &(task){dataset, options, scan, context}, err);
}
