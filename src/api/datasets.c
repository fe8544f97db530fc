/* The public calls that open, describe, query and change datasets. */
#include <string.h>

#include "admin/info.h"
#include "api/api_call.h"
#include "api/query.h"
#include "derive/composite.h"
#include "derive/define.h"
#include "derive/save.h"
#include "derive/subset.h"
#include "ingest/open.h"

ort_status ort_dataset_open(const char *location, ort_options *options, ort_dataset **out, ort_error *err) {
    ort_api_call call = ort_enter(options);
    ort_open_options opening = {call.options->build.tree, call.options->subset.operation.query.threads,
                                ort_report_build, ort_tell_caller};
    ort_buffer locations = {0};
    ort_buffer_add(&locations, &location, sizeof location);
    const ort_words *more = &call.options->more_files;
    if (more->count) ort_buffer_add(&locations, more->items, more->count * sizeof location);
    ort_status status = ort_buffer_status(&locations, err);
    if (status == ORTHANT_OK)
        status = ort_open_any((const char **)locations.bytes, locations.size / sizeof location, &opening, out, err);
    ort_buffer_free(&locations);
    return ort_leave(&call, status);
}

ort_status ort_dataset_describe(ort_dataset *dataset, FILE *file, ort_error *err) {
    return ort_info_write(dataset, true, file, err);
}

ort_status ort_dataset_query(ort_dataset *dataset, const char *text, ort_options *options, ort_results **out,
                             ort_error *err) {
    ort_api_call call = ort_enter(options);
    ort_abstract_requests abstracts = {0};
    ort_query_options query = call.options->subset.operation.query;
    ort_status status = ort_abstract_requests_fill(&abstracts, call.options, ORTHANT_FOR_QUERY, err);
    query.abstracts = &abstracts;
    if (status == ORTHANT_OK) status = ort_query(dataset, text, &query, out, err);
    ort_abstract_requests_free(&abstracts);
    return ort_leave(&call, status);
}

ort_status ort_dataset_subset(ort_dataset *dataset, const char *out, ort_options *options, ort_error *err) {
    ort_api_call call = ort_enter(options);
    return ort_leave(&call, ort_subset(dataset, out, &call.options->subset, err));
}

ort_status ort_dataset_composite(const char *out, const char *name, const char *script, ort_options *options,
                                 ort_error *err) {
    ort_api_call call = ort_enter(options);
    ort_composite_options composite = {name, script, .operation = call.options->subset.operation};
    return ort_leave(&call, ort_composite(out, &composite, err));
}

ort_status ort_dataset_define(ort_dataset *dataset, const char *name, const char *script, ort_options *options,
                              ort_error *err) {
    ort_api_call call = ort_enter(options);
    ort_define_options define = {name, script, call.options->out, .operation = call.options->subset.operation};
    return ort_leave(&call, ort_define(dataset, &define, err));
}

ort_status ort_results_write(const ort_results *results, const char *out, ort_options *options, ort_error *err) {
    ort_api_call call = ort_enter(options);
    ort_operation_options operation = call.options->subset.operation;
    for (size_t i = 0; i < operation.query.other_count; i++)
        if (strcmp(operation.query.others[i].name, "row") == 0) operation.queried = operation.query.others[i].dataset;
    return ort_leave(&call, ort_results_save(results, out, &operation, err));
}
