#include "reorganize/report.h"

#include <math.h>
#include <string.h>

#include "base/table.h"
#include "dataset/packing.h"
#include "write/grid_writer/layouts.h"

static json_t *cost_json(ort_cost cost) {
    return json_pack("{sI sI sI sf}", "bytes", (json_int_t)llround(cost.bytes), "requests",
                     (json_int_t)llround(cost.requests), "packs", (json_int_t)llround(cost.packs), "seconds",
                     cost.seconds);
}

static json_t *layout_json(ort_scope *scope, const ort_dataset *dataset, const ort_column *variable,
                           const ort_layout *layout) {
    ort_buffer *shape = ort_scope_buffer(scope), *scheme = ort_scope_buffer(scope);
    ort_layout_spell(dataset->dimensions, &variable->facts, layout, shape, scheme);
    if (shape->failed || scheme->failed) return NULL;
    return json_pack("{ss ss}", "leaf_shape", shape->bytes, "scheme", scheme->bytes);
}

static json_t *arrangement_json(ort_cost_model *model, const ort_arrangement *arrangement) {
    ort_scope *scope = model->scope;
    ort_dataset *dataset = model->dataset;
    ort_cost *each = ort_scope_zeroed(scope, model->query_count, sizeof *each);
    json_t *out = ort_scope_json(scope, cost_json(ort_workload_cost(model, arrangement, each)));
    ort_scope_set(scope, out, "queries", json_array());
    for (size_t i = 0; i < model->query_count; i++) {
        const char *name = model->queries[i].name ? model->queries[i].name : ort_scope_print(scope, "query %zu", i + 1);
        json_t *query = cost_json(each[i]);
        ort_scope_append(scope, json_object_get(out, "queries"), query);
        ort_scope_set(scope, query, "name", ort_json_text(name, strlen(name)));
    }
    ort_scope_set(scope, out, "stored_bytes", json_integer(llround(ort_stored_bytes(model, arrangement))));
    ort_scope_set(scope, out, "pack_size", json_integer((json_int_t)ort_arranged_pack_bytes(model, arrangement)));
    if (!dataset->is_grid) {
        json_t *groups = ort_packing_get(arrangement->provenance, "groups");
        ort_scope_set(scope, out, "leaf_size", json_integer((json_int_t)arrangement->layouts->leaf_shape[0]));
        ort_scope_set(scope, out, "pack_columns", groups ? json_incref(groups) : json_array());
        return out;
    }
    json_t *order = ort_packing_get(arrangement->provenance, "order");
    ort_scope_set(scope, out, "order", order ? json_incref(order) : json_string("morton"));
    ort_scope_set(scope, out, "variables", json_object());
    for (size_t i = 0; i < dataset->column_count; i++) {
        const ort_column *variable = ort_scope_column(scope, dataset, i);
        if (ort_is_field(scope, dataset, variable))
            ort_scope_set(scope, json_object_get(out, "variables"), variable->name,
                          layout_json(scope, dataset, variable, &arrangement->layouts[i]));
    }
    return out;
}

static double number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static const char *text_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static void add_costs(ort_table *table, const char *name, const json_t *const sides[2]) {
    for (int i = 0; i < 2; i++) {
        double seconds = number_in(sides[i], "seconds");
        ort_table_print(table, "%s", i ? "" : name);
        ort_table_print(table, "%s", i ? "after" : "before");
        ort_table_print(table, "%s", ort_format_bytes((uint64_t)number_in(sides[i], "bytes")).text);
        ort_table_print(table, "%.0f", number_in(sides[i], "requests"));
        ort_table_print(table, "%.0f", number_in(sides[i], "packs"));
        ort_table_print(table, seconds < 1 ? "%.1f ms" : "%.1f s", seconds < 1 ? seconds * 1e3 : seconds);
    }
}

static void write_costs(const json_t *const sides[2], FILE *file) {
    static const char *const heads[] = {"query", "", "bytes", "requests", "packs", "time"};
    ort_table table = {.columns = ORTHANT_COUNT(heads), .left_aligned = 3};
    for (size_t i = 0; i < ORTHANT_COUNT(heads); i++) ort_table_print(&table, "%s", heads[i]);
    size_t count = json_array_size(json_object_get(*sides, "queries"));
    for (size_t i = 0; i < count; i++) {
        const json_t *query[] = {json_array_get(json_object_get(sides[0], "queries"), i),
                                 json_array_get(json_object_get(sides[1], "queries"), i)};
        add_costs(&table, text_in(*query, "name"), query);
    }
    if (count > 1) add_costs(&table, "all", sides);
    ort_table_finish(&table, file);
}

static void add_setting(ort_table *table, const char *side, const char *name, const char *value) {
    ort_table_print(table, "%s", table->cells.size ? "" : side);
    ort_table_print(table, "%s", name);
    ort_table_print(table, "%s", value);
}

static void write_settings(ort_scope *scope, const char *name, const json_t *side, FILE *file) {
    ort_table table = {.columns = 3, .left_aligned = 7};
    ort_buffer *text = ort_scope_buffer(scope);
    const json_t *groups = json_object_get(side, "pack_columns");
    json_t *variables = json_object_get(side, "variables");
    add_setting(&table, name, "stored", ort_format_bytes((uint64_t)number_in(side, "stored_bytes")).text);
    add_setting(&table, name, "pack size", ort_format_bytes((uint64_t)number_in(side, "pack_size")).text);
    if (variables) add_setting(&table, name, "order", text_in(side, "order"));
    else add_setting(&table, name, "leaf size", ort_scope_print(scope, "%.0f", number_in(side, "leaf_size")));
    for (void *at = json_object_iter(variables); at; at = json_object_iter_next(variables, at)) {
        const json_t *layout = json_object_iter_value(at);
        add_setting(&table, name, json_object_iter_key(at), text_in(layout, "leaf_shape"));
        add_setting(&table, name, "", text_in(layout, "scheme"));
    }
    for (size_t g = 0; g < json_array_size(groups); g++) {
        const json_t *group = json_array_get(groups, g);
        text->size = 0;
        for (size_t i = 0; i < json_array_size(group); i++)
            ort_buffer_print(text, "%s%s", i ? "," : "", json_string_value(json_array_get(group, i)));
        if (text->size && !text->failed) add_setting(&table, name, "packed apart", (const char *)text->bytes);
    }
    ort_table_finish(&table, file);
    fputc('\n', file);
}

void ort_write_forecast(ort_cost_model *model, const ort_arrangement *before, const ort_arrangement *after,
                        bool as_json, FILE *file) {
    const json_t *sides[] = {arrangement_json(model, before), arrangement_json(model, after)};
    if (as_json) {
        json_dumpf(ort_scope_json(model->scope, json_pack("{ss sO sO}", "device", model->device->name, "before",
                                                          sides[0], "after", sides[1])),
                   file, 0);
        fputc('\n', file);
    } else {
        write_settings(model->scope, "before", sides[0], file);
        write_settings(model->scope, "after ", sides[1], file);
        fprintf(file, "Predicted, on %s:\n", model->device->description);
        write_costs(sides, file);
    }
    fflush(file);
}
