#include "abstracts/along.h"

#include "abstracts/updates.h"
#include "dataset/deferred.h"

typedef struct task {
    ort_dataset *dataset;
    const ort_query_options *options;
    ort_watched_scan scan;
    void *context;
} task;

static void scan_and_commit(ort_scope *scope, const void *context) {
    const task *self = context;
    const ort_abstract_requests *asked = self->options->abstracts;
    ort_error *err = ort_scope_error(scope);
    ORTHANT_DO(scope, ort_dataset_check_changeable(self->dataset, err));
    ORTHANT_DO(scope, ort_abstract_updates_check(self->dataset, asked, err));
    ort_abstract_request *requests = ort_scope_copy(scope, asked->items, asked->count * sizeof *requests);
    ort_leaf_watcher *watchers = ort_scope_zeroed(scope, asked->count, sizeof *watchers);
    size_t watching = 0;
    for (ort_abstract_request *request = requests; request < requests + asked->count; request++) {
        const ort_abstract_kind *kind;
        ORTHANT_DO(scope, ort_abstract_request_kind(request, &kind, err));
        if (!kind || !kind->watch) continue;
        watchers[watching] = kind->watch(&(ort_abstract_job){scope, self->dataset, request->name, request->options,
                                                             .query = {.memory = self->options->memory}});
        request->given = watchers[watching++].context;
    }
    ORTHANT_DO(scope, self->scan(self->context, watchers, watching, err));
    ort_abstract_updates updates = {scope->threads, scope->on_message, scope->context, {requests, asked->count}};
    ORTHANT_DO(scope, ort_commit_abstracts(self->dataset, &updates, err));
}

ort_status ort_abstract_along(ort_dataset *dataset, const ort_query_options *options, ort_watched_scan scan,
                              void *context, ort_error *err) {
    if (options->explain || options->cluster)
        return ort_fail(err, ORTHANT_INVALID, "--abstract goes with neither --explain nor --cluster");
    return ort_scope_run(&(ort_scope){options->threads, options->on_warning, options->context}, scan_and_commit,
                         &(task){dataset, options, scan, context}, err);
}
