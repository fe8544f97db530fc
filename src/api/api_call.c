#include "api/api_call.h"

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

ort_api_call ort_enter(ort_options *options) {
    if (options) options->caller.done = 0;
    return (ort_api_call){options ? options : &ort_default_options, ort_caller_swap(options ? &options->caller : NULL)};
}

ort_status ort_leave(const ort_api_call *call, ort_status status) {
    if (status == ORTHANT_OK) ort_progress_set(1);
    ort_caller_swap(call->before);
    return status;
}
