#include "formats/out/attributes.h"

#include <stdlib.h>
#include <string.h>

#include "dataset/lossy_marks.h"
#include "formats/out/assembly.h"

static ort_dtype numeric_dtype(const char *name) {
    for (ort_dtype dtype = ORTHANT_DTYPE_INT8; name && dtype <= ORTHANT_DTYPE_FLOAT64; dtype++)
        if (strcmp(name, ort_dtype_name(dtype)) == 0) return dtype;
    return ORTHANT_DTYPE_NULL;
}

static void read_number(const json_t *number, ort_dtype dtype, void *out) {
    const char *text = json_string_value(number);
    double real = text ? strtod(text, NULL) : json_number_value(number);
    uint64_t bits = text ? strtoull(text, NULL, 10) : (uint64_t)json_integer_value(number);
    if (json_is_real(number) && real >= 0 && real < 0x1p64) bits = (uint64_t)real;
    if (dtype == ORTHANT_DTYPE_FLOAT32) *(float *)out = (float)real;
    else if (dtype == ORTHANT_DTYPE_FLOAT64) *(double *)out = real;
    else memcpy(out, &bits, ort_dtype_size(dtype));
}

ort_values ort_attribute_numbers(ort_scope *scope, const json_t *attribute) {
    const json_t *list = json_object_get(attribute, "values");
    ort_dtype dtype = json_is_integer(attribute) ? ORTHANT_DTYPE_INT64
                      : json_is_real(attribute)  ? ORTHANT_DTYPE_FLOAT64
                                                : numeric_dtype(json_string_value(json_object_get(attribute, "dtype")));
    size_t count = !dtype ? 0 : json_is_number(attribute) ? 1 : json_array_size(list), size = ort_dtype_size(dtype);
    uint8_t *data = ort_scope_zeroed(scope, count, size);
    for (size_t i = 0; i < count; i++) read_number(list ? json_array_get(list, i) : attribute, dtype, data + i * size);
    return (ort_values){dtype, count, data};
}

void ort_drop_storage_attributes(json_t *attributes) {
    static const char *const names[] = {"_FillValue", "missing_value", "scale_factor", "add_offset",  "_Unsigned",
                                        "valid_min",  "valid_max",     "valid_range",  "actual_range"};
    for (size_t i = 0; i < ORTHANT_COUNT(names); i++) json_object_del(attributes, names[i]);
    if (ort_attribute_is(attributes, "dtype", "bool")) json_object_del(attributes, "dtype"); /* xarray's mark */
}

void ort_drop_references(json_t *attributes) {
    for (size_t i = 0; ort_cf_references[i]; i++) json_object_del(attributes, ort_cf_references[i]);
    json_object_del(attributes, "ancillary_variables");
    json_object_del(attributes, "path");
}

void ort_declare_nan_missing(ort_scope *scope, ort_grid_variable *variable) {
    ort_dtype stored = variable->facts.file_dtype ? variable->facts.file_dtype : variable->dtype;
    json_t *attributes = ort_scope_parse(scope, variable->attributes);
    if (ort_dtype_read_as(stored) != ORTHANT_FLOAT || json_object_get(attributes, "_FillValue") ||
        json_object_get(attributes, "missing_value"))
        return;
    ort_scope_set(scope, attributes, "_FillValue",
                  json_pack("{sss[s]}", "dtype", ort_dtype_name(stored), "values", "nan"));
    variable->attributes = ort_scope_dump(scope, attributes);
}

void ort_state_lossy(ort_scope *scope, const char **attributes, const char *lossy) {
    if (!lossy) return;
    json_t *marked = ort_scope_parse(scope, *attributes);
    ort_scope_set(scope, marked, "lossy", json_string(lossy));
    if (!ort_join_lossy_marks(marked, ort_scope_parse(scope, *attributes)))
        ORTHANT_DO(scope, ort_no_memory(ort_scope_error(scope)));
    *attributes = ort_scope_dump(scope, marked);
}

int ort_grid_bounds(ort_scope *scope, const ort_grid *grid, size_t coordinate) {
    const json_t *attributes = ort_scope_parse(scope, grid->variables[coordinate].attributes);
    int found = ort_grid_find(grid, json_string_value(json_object_get(attributes, "bounds")));
    if (found < 0) return -1;
    const ort_variable_facts *facts = &grid->variables[found].facts;
    bool fits = facts->rank == 2 && facts->dimensions[0] == grid->variables[coordinate].facts.dimensions[0] &&
                grid->dimensions[facts->dimensions[1]].length == 2 &&
                grid->variables[found].dtype != ORTHANT_DTYPE_STRING;
    return fits ? found : -1;
}

void ort_describe_time(ort_scope *scope, ort_grid_variable *variable, ort_clock clock) {
    json_t *attributes = ort_scope_parse(scope, variable->attributes);
    if (!json_object_get(attributes, "units")) {
        clock = (ort_clock){clock.calendar, .seconds = 1};
        ort_scope_set(scope, attributes, "units", json_string("seconds since 1970-01-01"));
        ort_scope_set(scope, attributes, "calendar", json_string(ort_calendar_name(clock.calendar)));
    }
    variable->attributes = ort_scope_dump(scope, attributes);
    variable->facts.role = ORTHANT_TIME;
    variable->facts.clock = clock;
}
