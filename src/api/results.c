/* The public calls that hand out results. */
#include "views/arrow_result.h"

typedef struct request {
    ort_results *results;
    size_t index;
} request;

size_t ort_results_count(const ort_results *results) { return results->items ? results->program->result_count : 0; }

const char *ort_results_name(const ort_results *results, size_t index) {
    return index < ort_results_count(results) ? results->items[index].spec->name : NULL;
}

static void let_go(void *results) { ort_results_free(results); }

static ort_arrow_node describe(ort_scope *scope, const void *context) {
    const request *asked = context;
    asked->results->sharers++;
    ort_scope_defer(scope, let_go, asked->results);
    return ort_arrow_result(scope, asked->results, asked->index);
}

ort_status ort_results_get(ort_results *results, size_t index, struct ArrowSchema *schema, struct ArrowArray *array,
                           ort_error *err) {
    if (index >= ort_results_count(results))
        return ort_fail(err, ORTHANT_INVALID, "there is no result %zu: the query has %zu", index,
                        ort_results_count(results));
    return ort_arrow_export(describe, &(request){results, index}, schema, array, err);
}
