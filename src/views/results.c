#include "views/results.h"

#include <math.h>
#include <string.h>

#include "formats/out/attributes.h"

const ort_named_type *ort_result_source(const ort_result *result, const ort_array *array) {
    static const ort_named_type unknown;
    const ort_result_spec *spec = result->spec;
    for (size_t k = 0; k < spec->key_count; k++)
        if (array == &result->keys[k].values) return &spec->keys[k];
    for (size_t i = 0; array->is_column && i < spec->field_count; i++)
        if (strcmp(array->name, spec->fields[i].name) == 0) return &spec->fields[i];
    return &unknown;
}

static bool is_like_its_values(const ort_result *result, const char *field) {
    if (result->spec->kind == ORTHANT_RESULT_QUANTILES) return strcmp(field, "values") == 0;
    return strcmp(field, "mean") == 0 || strcmp(field, "min") == 0 || strcmp(field, "max") == 0;
}

json_t *ort_result_attributes(ort_scope *scope, const ort_result *result, const ort_array *array) {
    const ort_named_type *source = ort_result_source(result, array);
    bool summarises = !source->name && is_like_its_values(result, array->name);
    json_t *attributes = ort_scope_parse(scope, summarises ? result->spec->attributes : source->attributes);
    ort_drop_storage_attributes(attributes);
    ort_drop_references(attributes);
    static const char *const of_single_values[] = {"cell_methods", "axis", "flag_values", "flag_masks",
                                                   "flag_meanings"};
    for (size_t i = 0; summarises && i < ORTHANT_COUNT(of_single_values); i++)
        json_object_del(attributes, of_single_values[i]);
    return attributes;
}

void ort_check_unrounded(ort_scope *scope, const char *name, int64_t value) {
    if (!ort_values_convert(&(ort_values){ORTHANT_DTYPE_INT64, 1, &value}, ORTHANT_DTYPE_FLOAT64, &(double){0}))
        ort_raise(scope, ORTHANT_INVALID,
                  "'%s' is a float in one result, which would round the integer %s of another; rename one", name,
                  ort_format_int(value).text);
}

const double *ort_bin_edges(ort_scope *scope, const ort_axis *axis, bool high) {
    double *edges = ort_scope_zeroed(scope, axis->bins + 3, sizeof *edges);
    edges[0] = -INFINITY;
    memcpy(edges + 1, axis->edges, (axis->bins + 1) * sizeof *edges);
    edges[axis->bins + 2] = INFINITY;
    return edges + high;
}
