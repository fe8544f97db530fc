#include "views/arrow_result.h"

#include "result/cut_flow.h"

#include "formats/out/attributes.h"
#include "views/results.h"

static ort_arrow_node nested(ort_scope *scope, const ort_array *array, unsigned level, size_t count) {
    if (level < array->depth) {
        size_t items = ort_array_start(array, level, count);
        return ort_arrow_lists(scope, count, array->levels[level].offsets, array->levels[level].size,
                               nested(scope, array, level + 1, items));
    }
    uint8_t *states = array->present ? ort_scope_zeroed(scope, count, 1) : NULL;
    for (size_t i = 0; states && i < count; i++) states[i] = array->present[i] ? ORTHANT_PRESENT : ORTHANT_NULL;
    return ort_arrow_values(scope, &(ort_values){ort_dtype_for(array->type), count, array->data, states});
}

static ort_arrow_node named(ort_scope *scope, const ort_result *result, const ort_array *array, ort_arrow_node node) {
    json_t *note = ort_scope_json(scope, json_pack("{sO}", "attributes", ort_result_attributes(scope, result, array)));
    if (array->is_time) ort_scope_set(scope, note, "calendar", json_string(ort_calendar_name(array->calendar)));
    const char *dimension = ort_result_source(result, array)->dimension;
    if (dimension) ort_scope_set(scope, note, "dimension", json_string(dimension));
    node.name = array->name;
    node.note = ort_scope_dump(scope, note);
    return node;
}

static ort_arrow_node key_column(ort_scope *scope, const ort_result *result, size_t k) {
    const ort_key_array *key = &result->keys[k];
    int32_t *positions = ort_scope_zeroed(scope, result->group_count, sizeof *positions);
    for (size_t group = 0; group < result->group_count; group++)
        positions[group] = (int32_t)ort_key_position(result, k, group);
    ort_arrow_node node = ort_arrow_plain(ORTHANT_DTYPE_INT32, result->group_count, NULL, positions, NULL);
    ort_arrow_node values = nested(scope, &key->values, 0, result->group_count ? key->count : 0);
    node.dictionary = ort_scope_copy(scope, &values, sizeof values);
    return named(scope, result, &key->values, node);
}

/* JSON has no infinities, which edges may be. */
static json_t *numbers_of(ort_scope *scope, const double *numbers, size_t count) {
    json_t *list = ort_scope_json(scope, json_array());
    for (size_t i = 0; i < count; i++)
        ort_scope_append(scope, list, json_real(numbers[i]) ?: json_string(numbers[i] < 0 ? "-inf" : "inf"));
    return list;
}

/* The attributes by which the variable that a result sums up names its coordinates and its projection. */
static json_t *references_of(ort_scope *scope, const char *text) {
    const json_t *attributes = ort_scope_parse(scope, text);
    return json_pack("{ssss}", "coordinates", ort_attribute_text(attributes, "coordinates"), "grid_mapping",
                     ort_attribute_text(attributes, "grid_mapping"));
}

static const char *note_of(ort_scope *scope, const ort_result *result, size_t next_cut, const char *lossy) {
    const ort_result_spec *spec = result->spec;
    json_t *inputs = ort_scope_json(scope, json_array());
    for (size_t i = 0; i < spec->value_count; i++) {
        json_t *attributes = ort_scope_parse(scope, spec->labels[i].attributes);
        ort_drop_storage_attributes(attributes);
        ort_drop_references(attributes);
        json_t *input = json_pack("{ss?sO}", "name", spec->labels[i].name, "attributes", attributes);
        ort_scope_append(scope, inputs, input);
        if (spec->kind == ORTHANT_RESULT_HIST)
            ort_scope_set(scope, input, "edges",
                          json_incref(numbers_of(scope, spec->axes[i].edges, spec->axes[i].bins + 1)));
    }
    json_t *note = ort_scope_json(
        scope, json_pack("{sssssIsOsb}", "name", spec->name, "kind", ort_result_kinds[spec->kind].name, "keys",
                         (json_int_t)spec->key_count, "inputs", inputs, "weighted", spec->weighted));
    if (spec->attributes) ort_scope_set(scope, note, "references", references_of(scope, spec->attributes));
    if (spec->level_count)
        ort_scope_set(scope, note, "levels", json_incref(numbers_of(scope, spec->levels, spec->level_count)));
    if (lossy) ort_scope_set(scope, note, "lossy", json_incref(ort_scope_parse(scope, lossy)));
    if (next_cut) ort_scope_set(scope, note, "next_cut", json_integer((json_int_t)next_cut));
    return ort_scope_dump(scope, note);
}

ort_arrow_node ort_arrow_result(ort_scope *scope, const ort_results *results, size_t index) {
    const ort_result *result = &results->items[index];
    size_t keys = result->spec->key_count;
    ort_arrow_node record = ort_arrow_record(scope, result->group_count, keys + result->field_count);
    record.note = note_of(scope, result, ort_next_cut(results, index), results->program->lossy);
    for (size_t k = 0; k < keys; k++) record.children[k] = key_column(scope, result, k);
    for (size_t i = 0; i < result->field_count; i++)
        record.children[keys + i] =
            named(scope, result, &result->fields[i], nested(scope, &result->fields[i], 0, result->group_count));
    return record;
}
