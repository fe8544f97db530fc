/* The public calls that store new data, from files and from memory. */
#include <string.h>

#include "api/api_call.h"
#include "cluster/runner.h"
#include "ingest/build_options.h"
#include "ingest/store_stream.h"
#include "reorganize/reorganize.h"

/* Each query has the name and the settings that were given since the one before. */
static void describe_queries(const ort_options *options, ort_anticipated *next) {
    const ort_choice *given = (const ort_choice *)options->choices.bytes;
    const ort_query_options *all = &options->subset.operation.query;
    ort_query_options own = {.settings = all->settings,
                             .others = all->others,
                             .other_count = all->other_count,
                             .on_warning = ort_tell_caller};
    for (size_t i = 0; i < options->choices.size / sizeof *given; i++) {
        own.setting_count += strcmp(given[i].name, "set") == 0;
        if (strcmp(given[i].name, "script-name") == 0) own.name = given[i].value;
        if (strcmp(given[i].name, "workload") != 0) continue;
        next++->options = own;
        if (own.setting_count) own.settings += own.setting_count;
        own.setting_count = 0;
        own.name = NULL;
    }
}

/* The caller frees `out`, after a failure too. */
static ort_status choices_of(const ort_options *options, ort_build_choices *out, ort_error *err) {
    const ort_choice *given = (const ort_choice *)options->choices.bytes;
    size_t count = options->choices.size / sizeof *given;
    ORTHANT_TRY(ort_build_choices_start(out, count, err));
    size_t queries_end = count;
    while (queries_end && strcmp(given[queries_end - 1].name, "workload") != 0) queries_end--;
    for (size_t i = 0; i < count; i++)
        if (ort_is_build_option(given[i].name) && (i >= queries_end || strcmp(given[i].name, "set") != 0))
            ORTHANT_TRY(ort_build_choose(out, given[i].name, given[i].value, err));
    describe_queries(options, out->options.workload.queries);
    out->options.threads = options->subset.operation.query.threads;
    out->options.on_progress = ort_report_build;
    out->options.on_message = ort_tell_caller;
    return ORTHANT_OK;
}

ort_status ort_dataset_build(const char *location, const char *const *files, size_t file_count, ort_options *options,
                             ort_error *err) {
    if (!file_count) return ort_fail(err, ORTHANT_INVALID, "there are no files to build '%s' from", location);
    ort_api_call call = ort_enter(options);
    ort_build_choices choices;
    ort_status status = choices_of(call.options, &choices, err);
    choices.options.files = (ort_words){(const char **)files, file_count};
    choices.options.runner = &ort_cluster_runner;
    if (status == ORTHANT_OK) status = ort_build(location, &choices.options, &(ort_build_progress){0}, err);
    ort_build_choices_free(&choices);
    return ort_leave(&call, status);
}

ort_status ort_dataset_reorganize(ort_dataset *dataset, ort_options *options, FILE *forecast, ort_error *err) {
    ort_api_call call = ort_enter(options);
    ort_build_choices choices;
    ort_status status = choices_of(call.options, &choices, err);
    ort_build_options *chosen = &choices.options;
    chosen->mode = ORTHANT_BUILD_NEW;
    chosen->grid.error_bounds.count = 0; /* which would change values */
    chosen->grid.transform = NULL;
    chosen->workload.report = forecast;
    chosen->workload.as_json = true;
    chosen->workload.only_explains = call.options->subset.operation.query.explain;
    if (status == ORTHANT_OK) status = ort_reorganize(dataset, dataset, chosen, &(ort_reorganized){0}, err);
    ort_build_choices_free(&choices);
    return ort_leave(&call, status);
}

ort_status ort_dataset_write_events(const char *location, struct ArrowArrayStream *events, ort_options *options,
                                    ort_error *err) {
    ort_api_call call = ort_enter(options);
    ort_build_choices choices;
    ort_status status = choices_of(call.options, &choices, err);
    if (status == ORTHANT_OK) status = ort_store_events(location, events, &choices.options, err);
    ort_build_choices_free(&choices);
    return ort_leave(&call, status);
}

ort_status ort_dataset_write_columns(ort_dataset *dataset, struct ArrowArrayStream *columns, ort_options *options,
                                     ort_error *err) {
    ort_api_call call = ort_enter(options);
    return ort_leave(&call, ort_store_columns(dataset, columns, &call.options->subset.operation, err));
}
