/* The public calls that keep and search regions. */
#include <stdlib.h>

#include "abstracts/regions/classify.h"
#include "api/api_call.h"
#include "api/query.h"

ort_status ort_dataset_find_regions(ort_dataset *dataset, const char *name, ort_options *options, ort_results **out,
                                    ort_error *err) {
    ort_api_call call = ort_enter(options);
    const ort_choice *given = (const ort_choice *)call.options->choices.bytes;
    size_t count = call.options->choices.size / sizeof *given;
    ort_find_options find = {name, calloc(count + 1, sizeof *find.places)};
    ort_status status = find.places ? ORTHANT_OK : ort_no_memory(err);
    for (size_t i = 0; i < count && status == ORTHANT_OK; i++)
        if (ort_is_find_option(given[i].name)) status = ort_find_choose(&find, given[i].name, given[i].value, err);
    if (status == ORTHANT_OK) status = ort_find(dataset, &find, &call.options->subset.operation.query, out, err);
    free(find.places);
    return ort_leave(&call, status);
}

ort_status ort_dataset_write_regions(ort_dataset *dataset, const char *name, struct ArrowArrayStream *scores,
                                     ort_options *options, ort_error *err) {
    ort_api_call call = ort_enter(options);
    const ort_subset_options *chosen = &call.options->subset;
    return ort_leave(&call, ort_store_regions(dataset, name, scores, chosen->columns, chosen->column_count,
                                              &chosen->operation, err));
}
