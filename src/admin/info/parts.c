#include "admin/info/parts.h"
#include "dataset/deferred.h"

#include <math.h>

json_t *ort_info_bound(const ort_column *column, const ort_abstract *abstract, ort_scalar bound) {
    if (column->dtype == ORTHANT_DTYPE_STRING || !ort_abstract_known(abstract)) return json_null();
    if (!abstract->floats) return json_integer(bound.i);
    return isfinite(bound.f) ? json_real(bound.f) : json_string(bound.f < 0 ? "-inf" : "inf");
}

json_t *ort_info_known(const ort_column *column, json_t *facts) {
    static const char *const unknown[] = {"values", "missing", "absent_rows", "min", "max"};
    for (size_t i = 0; i < ORTHANT_COUNT(unknown) && ort_is_deferred(column); i++)
        if (json_object_get(facts, unknown[i])) json_object_set_new(facts, unknown[i], json_null());
    return facts;
}

json_int_t ort_info_number(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

void ort_info_cell(ort_table *table, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    if (json_is_integer(value)) ort_table_print(table, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value)) ort_table_print(table, "%.6g", json_real_value(value));
    else ort_table_add(table, json_is_string(value) ? json_string_value(value) : "", json_string_length(value));
}

json_t *ort_info_attributes(const ort_column *column) {
    return json_loads(*column->attributes ? column->attributes : "{}", JSON_ALLOW_NUL, NULL);
}
