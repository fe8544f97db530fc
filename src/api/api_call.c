#include "api/api_call.h"

#include "formats/netcdf/library.h"

void ort_report_build(void *unused, const ort_build_progress *progress) {
    (void)unused;
    ort_progress_set(progress->done);
}

void ort_tell_caller(void *unused, const char *message) {
    (void)unused;
    const ort_options *options = (const ort_options *)ort_caller_current();
    const ort_query_options *query = options ? &options->subset.operation.query : NULL;
    if (query && query->on_warning) query->on_warning(query->context, message);
}

static bool stands_for_grid_files(const ort_dataset *dataset) { return dataset && dataset->source && dataset->is_grid; }

ort_api_call ort_enter(ort_options *options, const ort_dataset *dataset) {
    static const ort_options defaults;
    if (options) options->caller.done = 0;
    ort_api_call call = {options ? options : &defaults, ort_caller_swap(options ? &options->caller : NULL)};
    const ort_query_options *query = &call.options->subset.operation.query;
    if (stands_for_grid_files(dataset)) ort_take_netcdf(&call);
    for (size_t i = 0; i < query->other_count; i++)
        if (stands_for_grid_files(query->others[i].dataset)) ort_take_netcdf(&call);
    return call;
}

void ort_take_netcdf_for(ort_api_call *call, const char *file) {
    if (ort_file_kind_of(file, &(ort_error){0}) != ORTHANT_EVENT_FILE) ort_take_netcdf(call);
}

void ort_take_netcdf(ort_api_call *call) {
    if (!call->has_netcdf) ort_netcdf_take_turn();
    call->has_netcdf = true;
}

ort_status ort_leave(const ort_api_call *call, ort_status status) {
    if (call->has_netcdf) ort_netcdf_end_turn();
    if (status == ORTHANT_OK) ort_progress_set(1);
    ort_caller_swap(call->before);
    return status;
}
