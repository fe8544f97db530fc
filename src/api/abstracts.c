/* The public call that makes and drops named abstracts. */
#include <string.h>

#include "abstracts/updates.h"
#include "api/api_call.h"

static bool is_for_abstract(const char *option) {
    static const char *const common[] = {"columns", "set", "replace", "drop"};
    for (size_t i = 0; i < ORTHANT_COUNT(common); i++)
        if (strcmp(option, common[i]) == 0) return true;
    return ort_abstract_flag_named(option);
}

ort_status ort_dataset_abstract(ort_dataset *dataset, const char *name, ort_options *options, ort_error *err) {
    ort_api_call call = ort_enter(options);
    const ort_query_options *query = &call.options->subset.operation.query;
    const ort_choice *given = (const ort_choice *)call.options->choices.bytes;
    ort_abstract_updates updates = {query->threads,          query->on_warning,
                                    query->context,          .memory = query->memory,
                                    .others = query->others, .other_count = query->other_count};
    updates.cluster = query->cluster;
    updates.runner = query->runner;
    ort_status status = ort_abstract_choose(&updates.requests, "abstract", name, err);
    for (size_t i = 0; i < call.options->choices.size / sizeof *given && status == ORTHANT_OK; i++)
        if (is_for_abstract(given[i].name))
            status = ort_abstract_choose(&updates.requests, given[i].name, given[i].value, err);
    if (status == ORTHANT_OK) status = ort_commit_abstracts(dataset, &updates, err);
    ort_abstract_requests_free(&updates.requests);
    return ort_leave(&call, status);
}
