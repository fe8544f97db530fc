/* The public calls that keep and search regions. */

#include "abstracts/regions/classify.h"
#include "api/api_call.h"
#include "api/query.h"

ort_status ort_dataset_find_regions(ort_dataset *dataset, const char *name, ort_options *options, ort_results **out,
                                    ort_error *err) {
    ort_api_call call = ort_enter(options);
    ort_find_options find = call.options->find;
    find.name = name;
    ort_status status = ort_find(dataset, &find, &call.options->subset.operation.query, out, err);
    return ort_leave(&call, status);
}

ort_status ort_dataset_write_regions(ort_dataset *dataset, const char *name, struct ArrowArrayStream *scores,
                                     ort_options *options, ort_error *err) {
    ort_api_call call = ort_enter(options);
    const ort_subset_options *chosen = &call.options->subset;
    return ort_leave(&call, ort_store_regions(dataset, name, scores, chosen->columns, chosen->column_count,
                                              &chosen->operation, err));
}
