/* The public call that makes and drops named abstracts. */

#include "api/api_call.h"

ort_status ort_dataset_abstract(ort_dataset *dataset, const char *name, ort_options *options, ort_error *err) {
    ort_api_call call = ort_enter(options);
    ort_abstract_updates updates;
    ort_status status = ort_options_for_abstract(call.options, name, &updates, err);
    if (status == ORTHANT_OK) status = ort_commit_abstracts(dataset, &updates, err);
    ort_abstract_requests_free(&updates.requests);
    return ort_leave(&call, status);
}
