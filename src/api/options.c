#include "api/options.h"

#include <stdlib.h>
#include <string.h>

#include "cluster/runner.h"

const char *ort_version(void) { return ORTHANT_VERSION; }

ort_options *ort_options_new(void) {
    ort_options *options = malloc(sizeof *options);
    return options ? memcpy(options, &ort_default_options, sizeof *options) : NULL;
}

void ort_options_free(ort_options *options) {
    if (options) ort_arena_free(&options->arena);
    free(options);
}

/* The queries of a workload have the same other grids and listener as any query, whenever those were given. */
static void update_workload(ort_options *options) {
    const ort_query_options *all = &options->subset.operation.query;
    for (size_t i = 0; i < options->build.workload.count; i++) {
        ort_query_options *own = &options->build.workload.queries[i].options;
        own->others = all->others, own->other_count = all->other_count;
        own->on_warning = all->on_warning, own->context = all->context;
    }
}

ort_status ort_options_set(ort_options *options, const char *name, const char *value, ort_error *err) {
    if (value && strcmp(name, "abstract") == 0) ORTHANT_TRY(ort_abstract_check_name(value, err));
    ORTHANT_TRY(ort_options_store(options, name, value, err));
    ort_query_options *query = &options->subset.operation.query;
    if (query->cluster) ort_use_cluster(query, query->cluster);
    update_workload(options);
    return ORTHANT_OK;
}

ort_status ort_options_with(ort_options *options, const char *name, ort_dataset *grid, ort_error *err) {
    ort_query_options *query = &options->subset.operation.query;
    ort_named_dataset other = {ort_arena_text(&options->arena, name, strlen(name)), grid};
    if (!other.name) return ort_no_memory(err);
    ORTHANT_TRY(ort_options_append(options, &query->others, &query->other_count, &other, sizeof other, err));
    update_workload(options);
    return ORTHANT_OK;
}

void ort_options_on_message(ort_options *options, void (*hear)(void *, const char *), void *context) {
    options->subset.operation.query.on_warning = hear;
    options->subset.operation.query.context = context;
    update_workload(options);
}

void ort_options_on_estimate(ort_options *options, void (*take)(void *, ort_results *), void *context) {
    options->subset.operation.query.on_estimate = take;
    options->subset.operation.query.watcher = context;
}

void ort_options_cancel(ort_options *options) { options->caller.cancelled = true; }

double ort_options_progress(const ort_options *options) {
    double done = options->caller.done;
    return ORTHANT_MIN(done, 1);
}

ort_status ort_options_for_build(const ort_options *options, ort_build_options *out, ort_error *err) {
    const ort_query_options *query = &options->subset.operation.query;
    bool replace = options->subset.operation.replace;
    *out = options->build;
    out->mode = replace ? ORTHANT_BUILD_REPLACE : options->append ? ORTHANT_BUILD_APPEND : ORTHANT_BUILD_NEW;
    out->memory = ort_times_given(options, "memory") ? query->memory : ORTHANT_USUAL_BUILD_MEMORY;
    out->threads = query->threads;
    out->cluster = query->cluster;
    out->runner = &ort_cluster_runner;
    if (replace && options->append) return ort_fail(err, ORTHANT_INVALID, "give --append or --replace, not both");
    if (out->memory < ORTHANT_LEAST_BUILD_MEMORY)
        return ort_fail(err, ORTHANT_INVALID, "--memory must be at least %dM", ORTHANT_LEAST_BUILD_MEMORY >> 20);
    return ort_abstract_requests_fill(&out->abstracts, options, ORTHANT_FOR_BUILD, err);
}

ort_status ort_options_for_abstract(const ort_options *options, const char *name, ort_abstract_updates *out,
                                    ort_error *err) {
    const ort_query_options *query = &options->subset.operation.query;
    *out = (ort_abstract_updates){query->threads, query->on_warning, query->context, .memory = query->memory};
    out->cluster = query->cluster, out->runner = query->runner;
    out->others = query->others, out->other_count = query->other_count;
    ORTHANT_TRY(ort_abstract_requests_add(&out->requests, name, err));
    return ort_abstract_requests_fill(&out->requests, options, ORTHANT_FOR_ABSTRACT, err);
}
