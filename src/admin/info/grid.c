#include <string.h>

#include "admin/info/parts.h"

static const char *dimension_name(const ort_dataset *dataset, const ort_column *variable, unsigned d) {
    return dataset->dimensions[variable->facts.dimensions[d]].name;
}

static json_t *moment_json(const ort_column *time, ort_scalar bound) {
    const ort_abstract *abstract = &time->streams->root.abstract;
    if (!ort_abstract_known(abstract)) return json_null();
    double moment = ort_clock_decode(&time->facts.clock, abstract->floats ? bound.f : (double)bound.i);
    return json_string(ort_format_moment(time->facts.clock.calendar, moment).text);
}

static json_t *time_json(const ort_column *variable) {
    const ort_abstract *abstract = &variable->streams->root.abstract;
    if (variable->facts.role != ORTHANT_TIME) return json_null();
    return json_pack("{ss so so}", "calendar", ort_calendar_name(variable->facts.clock.calendar), "earliest",
                     moment_json(variable, abstract->min), "latest", moment_json(variable, abstract->max));
}

static json_t *loss_json(const ort_loss *loss) {
    if (loss->bound == 0 && loss->error == 0) return json_null();
    return json_pack("{sf sf ss}", "error", loss->error, "bound", loss->bound, "transform", loss->transform);
}

static json_t *variable_json(const ort_dataset *dataset, const ort_column *variable) {
    const ort_abstract *abstract = &variable->streams->root.abstract;
    const ort_layout *layout = &variable->layout;
    json_t *dimensions = json_array(), *leaf_shape = json_array(), *scheme = json_array();
    for (unsigned d = 0; d < variable->facts.rank; d++) {
        json_array_append_new(dimensions, json_string(dimension_name(dataset, variable, d)));
        json_array_append_new(leaf_shape, json_integer((json_int_t)layout->leaf_shape[d]));
    }
    for (unsigned level = 0; variable->facts.rank && level < ort_layout_levels(layout); level++) {
        unsigned d = level < layout->split_count ? layout->splits[level] : layout->growing;
        json_array_append_new(scheme, json_string(dimension_name(dataset, variable, d)));
    }
    ort_box whole = ort_layout_whole(layout);
    return json_pack(
        "{ss ss so sI sI sI so so so so sI so so so}", "name", variable->name, "type", ort_dtype_name(variable->dtype),
        "dimensions", dimensions, "bytes", (json_int_t)abstract->bytes, "cells", (json_int_t)whole.cells, "missing",
        (json_int_t)(whole.cells - ort_abstract_known(abstract)), "min",
        ort_info_bound(variable, abstract, abstract->min), "max", ort_info_bound(variable, abstract, abstract->max),
        "time", time_json(variable), "leaf_shape", leaf_shape, "leaves", (json_int_t)whole.leaves, "scheme", scheme,
        "loss", loss_json(&variable->facts.loss), "attributes", ort_info_attributes(variable));
}

ort_status ort_info_describe_grid(ort_dataset *dataset, json_t *info, ort_error *err) {
    int failed = json_object_update_new(info, json_pack("{si s[] s[]}", "bytes", 0, "dimensions", "variables"));
    for (size_t i = 0; i < dataset->dimension_count; i++)
        failed |= json_array_append_new(json_object_get(info, "dimensions"),
                                        json_pack("{ss sI sb}", "name", dataset->dimensions[i].name, "length",
                                                  (json_int_t)dataset->dimensions[i].length, "growing",
                                                  (int)i == dataset->growing));
    uint64_t bytes = 0;
    for (size_t i = 0; i < dataset->column_count; i++) {
        const ort_column *variable;
        ORTHANT_TRY(ort_dataset_column(dataset, i, &variable, err));
        failed |= json_array_append_new(json_object_get(info, "variables"),
                                        ort_info_known(variable, variable_json(dataset, variable)));
        bytes += variable->streams->root.abstract.bytes;
    }
    json_integer_set(json_object_get(info, "bytes"), (json_int_t)bytes);
    return failed ? ort_no_memory(err) : ORTHANT_OK;
}

static ort_table start_table(const char *const *heads, size_t count, uint64_t left_aligned, FILE *file) {
    ort_table table = {.columns = count, .left_aligned = left_aligned};
    for (size_t i = 0; i < count; i++) ort_table_print(&table, "%s", heads[i]);
    fputc('\n', file);
    return table;
}

/* The names in a list, each with its number in `numbers` unless that is NULL. */
static void add_list(ort_table *table, const json_t *names, const json_t *numbers, const char *separator) {
    ort_buffer text = {0};
    for (size_t i = 0; i < json_array_size(names); i++) {
        ort_buffer_print(&text, "%s%s", i ? separator : "", json_string_value(json_array_get(names, i)));
        if (numbers) ort_buffer_print(&text, "=%lld", json_integer_value(json_array_get(numbers, i)));
    }
    ort_table_add(table, text.size ? (const char *)text.bytes : "", text.size);
    ort_buffer_free(&text);
}

static void add_range(ort_table *table, const json_t *variable) {
    const json_t *time = json_object_get(variable, "time");
    bool is_time = json_is_object(time);
    ort_info_cell(table, is_time ? time : variable, is_time ? "earliest" : "min");
    ort_info_cell(table, is_time ? time : variable, is_time ? "latest" : "max");
}

static void add_units(ort_table *table, const json_t *variable) {
    const char *calendar = json_string_value(json_object_get(json_object_get(variable, "time"), "calendar"));
    if (calendar) ort_table_print(table, "%s calendar", calendar);
    else ort_info_cell(table, json_object_get(variable, "attributes"), "units");
}

static bool same(const json_t *a, const json_t *b, const char *key) {
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* A coordinate and its dimension. */
static bool are_namesakes(const json_t *variable, const json_t *dimension) {
    const json_t *along = json_object_get(variable, "dimensions");
    return same(variable, dimension, "name") && json_array_size(along) == 1 &&
           json_equal(json_array_get(along, 0), json_object_get(dimension, "name"));
}

static void write_dimensions(const json_t *dimensions, const json_t *variables, FILE *file) {
    static const char *const heads[] = {"dimension", "length", "min", "max", "units", ""};
    if (!json_array_size(dimensions)) return;
    ort_table table = start_table(heads, ORTHANT_COUNT(heads), 0x31, file);
    for (size_t i = 0; i < json_array_size(dimensions); i++) {
        const json_t *dimension = json_array_get(dimensions, i), *coordinate;
        for (size_t j = 0; (coordinate = json_array_get(variables, j)) && !are_namesakes(coordinate, dimension); j++) {}
        ort_info_cell(&table, dimension, "name");
        ort_info_cell(&table, dimension, "length");
        add_range(&table, coordinate);
        add_units(&table, coordinate);
        ort_table_print(&table, "%s", json_is_true(json_object_get(dimension, "growing")) ? "grows by --append" : "");
    }
    ort_table_finish(&table, file);
}

static void write_variables(const json_t *variables, FILE *file) {
    static const char *const heads[] = {"variable", "type",    "dimensions", "size", "min",
                                        "max",      "missing", "units",      "title"};
    ort_table table = start_table(heads, ORTHANT_COUNT(heads), 0x187, file);
    for (size_t i = 0; i < json_array_size(variables); i++) {
        const json_t *variable = json_array_get(variables, i), *attributes = json_object_get(variable, "attributes");
        if (are_namesakes(variable, variable)) continue; /* it is shown with its dimension */
        ort_info_cell(&table, variable, "name");
        ort_info_cell(&table, variable, "type");
        add_list(&table, json_object_get(variable, "dimensions"), NULL, ", ");
        ort_table_print(&table, "%s", ort_format_bytes((uint64_t)ort_info_number(variable, "bytes")).text);
        add_range(&table, variable);
        ort_info_cell(&table, ort_info_number(variable, "missing") ? variable : NULL, "missing");
        add_units(&table, variable);
        ort_info_cell(&table, attributes, json_object_get(attributes, "long_name") ? "long_name" : "standard_name");
    }
    ort_table_finish(&table, file);
}

static void write_losses(const json_t *variables, FILE *file) {
    static const char *const heads[] = {"lossy variable", "error", "bound", "transform"};
    ort_table table = {0};
    for (size_t i = 0; i < json_array_size(variables); i++) {
        const json_t *variable = json_array_get(variables, i), *loss = json_object_get(variable, "loss");
        if (!json_is_object(loss)) continue;
        if (!table.columns) table = start_table(heads, ORTHANT_COUNT(heads), 0x9, file);
        ort_info_cell(&table, variable, "name");
        for (size_t head = 1; head < ORTHANT_COUNT(heads); head++) ort_info_cell(&table, loss, heads[head]);
    }
    if (table.columns) ort_table_finish(&table, file);
}

static bool is_cut_up(const json_t *variable) {
    return ort_info_number(variable, "leaves") > 1 && !are_namesakes(variable, variable);
}

/* Variables on the same dimensions have one layout. It is written as --leaf-shape and --scheme take it. */
static void write_layouts(const json_t *variables, FILE *file) {
    static const char *const heads[] = {"leaf shape", "leaves", "scheme, from the leaves up"};
    ort_table table = {0};
    for (size_t i = 0; i < json_array_size(variables); i++) {
        const json_t *variable = json_array_get(variables, i);
        size_t first = 0;
        if (!is_cut_up(variable)) continue;
        while (!is_cut_up(json_array_get(variables, first)) ||
               !same(json_array_get(variables, first), variable, "dimensions"))
            first++;
        if (first < i) continue;
        if (!table.columns) table = start_table(heads, ORTHANT_COUNT(heads), 0x5, file);
        add_list(&table, json_object_get(variable, "dimensions"), json_object_get(variable, "leaf_shape"), ",");
        ort_info_cell(&table, variable, "leaves");
        add_list(&table, json_object_get(variable, "scheme"), NULL, ";");
    }
    if (table.columns) ort_table_finish(&table, file);
}

void ort_info_write_grid(const json_t *info, FILE *file) {
    const json_t *dimensions = json_object_get(info, "dimensions"), *variables = json_object_get(info, "variables");
    fprintf(file, "A grid, %s; version %lld\n", ort_format_bytes((uint64_t)ort_info_number(info, "bytes")).text,
            ort_info_number(info, "version"));
    write_dimensions(dimensions, variables, file);
    write_variables(variables, file);
    write_losses(variables, file);
    write_layouts(variables, file);
}
