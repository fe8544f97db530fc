/* The public calls that store new data, from files and from memory. */

#include "api/api_call.h"
#include "ingest/build.h"
#include "ingest/store_stream.h"
#include "reorganize/reorganize.h"

/* The caller frees `out->abstracts`, after a failure too. */
static ort_status options_of(const ort_api_call *call, ort_build_options *out, ort_error *err) {
    ORTHANT_TRY(ort_options_for_build(call->options, out, err));
    out->on_progress = ort_report_build;
    out->on_message = ort_tell_caller;
    return ORTHANT_OK;
}

ort_status ort_dataset_build(const char *location, const char *const *files, size_t file_count, ort_options *options,
                             ort_error *err) {
    if (!file_count) return ort_fail(err, ORTHANT_INVALID, "there are no files to build '%s' from", location);
    ort_api_call call = ort_enter(options);
    ort_build_options build;
    ort_status status = options_of(&call, &build, err);
    build.files = (ort_words){(const char **)files, file_count};
    if (status == ORTHANT_OK) status = ort_build(location, &build, &(ort_build_progress){0}, err);
    ort_abstract_requests_free(&build.abstracts);
    return ort_leave(&call, status);
}

ort_status ort_dataset_reorganize(ort_dataset *dataset, ort_options *options, FILE *forecast, ort_error *err) {
    ort_api_call call = ort_enter(options);
    ort_build_options build;
    ort_status status = options_of(&call, &build, err);
    build.mode = ORTHANT_BUILD_NEW;
    build.grid.error_bounds.count = 0; /* which would change values */
    build.grid.transform = NULL;
    build.workload.report = forecast;
    build.workload.as_json = true;
    build.workload.only_explains = call.options->subset.operation.query.explain;
    if (status == ORTHANT_OK) status = ort_reorganize(dataset, dataset, &build, &(ort_reorganized){0}, err);
    ort_abstract_requests_free(&build.abstracts);
    return ort_leave(&call, status);
}

ort_status ort_dataset_write_events(const char *location, struct ArrowArrayStream *events, ort_options *options,
                                    ort_error *err) {
    ort_api_call call = ort_enter(options);
    ort_build_options build;
    ort_status status = options_of(&call, &build, err);
    if (status == ORTHANT_OK) status = ort_store_events(location, events, &build, err);
    ort_abstract_requests_free(&build.abstracts);
    return ort_leave(&call, status);
}

ort_status ort_dataset_write_columns(ort_dataset *dataset, struct ArrowArrayStream *columns, ort_options *options,
                                     ort_error *err) {
    ort_api_call call = ort_enter(options);
    return ort_leave(&call, ort_store_columns(dataset, columns, &call.options->subset.operation, err));
}
