#include "api/query.h"

#include <stdlib.h>

#include "abstracts/along.h"
#include "base/threads.h"
#include "cluster/jobs.h"
#include "exec/prepared.h"

typedef struct request {
    ort_dataset *dataset;
    const char *text;
    const ort_query_options *options;
    ort_results *results;
    double start;
    const ort_leaf_watcher *watchers;
    size_t watcher_count;
} request;

static void charge_count(uint64_t total, uint64_t *charged, uint64_t *bill, bool is_final) {
    *bill += total - *charged;
    if (is_final) *charged = total;
}

/* A dataset's first query pays for opening it. */
static void charge(ort_dataset *dataset, ort_scan *scan, bool is_final) {
    scan->seconds += dataset->opening_seconds;
    if (is_final) dataset->opening_seconds = 0;
    charge_count(dataset->store->bytes_read, &dataset->bytes_charged, &scan->bytes_read, is_final);
    charge_count(dataset->store->bytes_fetched, &dataset->fetched_charged, &scan->bytes_fetched, is_final);
    charge_count(dataset->store->requests, &dataset->requests_charged, &scan->requests, is_final);
}

static void add_costs(const request *self, ort_scan *scan, bool is_final) {
    scan->seconds = ort_seconds() - self->start;
    charge(self->dataset, scan, is_final);
    for (size_t i = 0; i < self->options->other_count; i++) charge(self->options->others[i].dataset, scan, is_final);
}

static void pass_estimate_on(void *context, ort_results *estimate) {
    const request *self = context;
    add_costs(self, &estimate->scan, false);
    self->options->on_estimate(self->options->watcher, estimate);
}

static ort_status answer_on_cluster(request *self, ort_error *err) {
    ort_query_options options = *self->options;
    if (options.remember || self->watcher_count)
        return ort_fail(err, ORTHANT_INVALID, "a query with --cluster can neither --remember nor make an --abstract");
    if (options.on_estimate) options.on_estimate = pass_estimate_on, options.watcher = self;
    return ort_query_on_cluster(self->dataset, self->text, &options, self->results, err);
}

/* On a thread of its own, for the sake of its stack. */
static ort_status answer(void *context, int thread, ort_error *err) {
    (void)thread;
    request *self = context;
    const ort_query_options *asked = self->options;
    if (asked->partial && !asked->cluster) return ort_fail(err, ORTHANT_INVALID, "--partial needs --cluster");
    if (asked->cluster && asked->remember)
        return ort_fail(err, ORTHANT_INVALID, "--remember uses this machine's cache, so it cannot go with --cluster");
    if (asked->cluster && !asked->explain && !asked->approximate) return answer_on_cluster(self, err);
    ort_prepared *prepared;
    ORTHANT_TRY(ort_prepare(self->dataset, self->text, ORTHANT_GOAL_RESULTS, self->options, &prepared, err));
    ort_query_options options = *self->options;
    if (options.on_estimate) options.on_estimate = pass_estimate_on, options.watcher = self;
    ort_task task = {&options, .watchers = self->watchers, .watcher_count = self->watcher_count};
    ort_status status = ort_prepared_run(prepared, &task, self->results, err);
    ort_prepared_free(prepared);
    return status;
}

static ort_status answer_watched(void *context, const ort_leaf_watcher *watchers, size_t count, ort_error *err) {
    request *self = context;
    self->watchers = watchers;
    self->watcher_count = count;
    return ort_run_threads(1, answer, self, err);
}

ort_status ort_query(ort_dataset *dataset, const char *text, const ort_query_options *options, ort_results **out,
                     ort_error *err) {
    static const ort_query_options defaults;
    request self = {dataset, text, options ? options : &defaults, calloc(1, sizeof *self.results), ort_seconds()};
    if (!self.results) return ort_no_memory(err);
    ort_status status = self.options->abstracts && self.options->abstracts->count
                            ? ort_abstract_along(dataset, self.options, answer_watched, &self, err)
                            : ort_run_threads(1, answer, &self, err);
    add_costs(&self, &self.results->scan, true);
    if (status == ORTHANT_OK) *out = self.results;
    else ort_results_free(self.results);
    return status;
}

ort_status ort_find(ort_dataset *dataset, const ort_find_options *options, const ort_query_options *query,
                    ort_results **out, ort_error *err) {
    request self = {dataset, NULL, query, calloc(1, sizeof *self.results), ort_seconds()};
    if (!self.results) return ort_no_memory(err);
    ort_status status = ort_find_regions(dataset, options, query, self.results, err);
    add_costs(&self, &self.results->scan, true);
    if (status == ORTHANT_OK) *out = self.results;
    else ort_results_free(self.results);
    return status;
}
