#include <string.h>

#include "abstracts/definitions/regions.h"
#include "admin/info/parts.h"
#include "base/format.h"
#include "dataset/named.h"
#include "dataset/versions.h"

static ort_status add_child_bytes(ort_store *store, const ort_ref *manifest, uint64_t *bytes, ort_error *err) {
    ort_dataset *child;
    ORTHANT_TRY(ort_version_open(store, manifest, &child, err));
    ort_status status = ORTHANT_OK;
    for (size_t i = 0; i < child->column_count && status == ORTHANT_OK; i++) {
        const ort_column *column;
        status = ort_dataset_column(child, i, &column, err);
        for (unsigned level = 0; status == ORTHANT_OK && level <= column->depth; level++)
            *bytes += column->streams[level].root.abstract.bytes;
    }
    ort_dataset_close(child);
    return status;
}

static ort_status describe(ort_dataset *dataset, const ort_named *named, json_t *list, ort_error *err) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < named->piece_count; i++) bytes += named->pieces[i].size;
    for (size_t i = 0; i < named->child_count; i++)
        ORTHANT_TRY(add_child_bytes(dataset->store, &named->children[i], &bytes, err));
    bool is_current;
    ORTHANT_TRY(ort_named_is_current(dataset, named, &is_current, err));
    ort_status others = is_current ? ort_regions_check_current(dataset, named->name, err) : ORTHANT_OK;
    if (others != ORTHANT_BAD_DATA) ORTHANT_TRY(others);
    is_current &= others == ORTHANT_OK;
    json_t *sources = json_array();
    for (size_t i = 0; i < named->source_count; i++)
        json_array_append_new(sources, json_string(named->sources[i].column));
    json_t *entry = json_pack("{ss ss sb so so sI so}", "name", named->name, "kind", named->kind, "current", is_current,
                              "options", json_loads(named->options, 0, NULL), "sources", sources, "bytes",
                              (json_int_t)bytes, "facts", json_loads(named->facts, 0, NULL));
    if (!entry) return ort_ref_damaged(dataset->store, &dataset->named_list, "not a list of abstracts", err);
    return json_array_append_new(list, entry) == 0 ? ORTHANT_OK : ort_no_memory(err);
}

ort_status ort_info_describe_abstracts(ort_dataset *dataset, json_t *info, ort_error *err) {
    const ort_named *named;
    size_t count;
    ORTHANT_TRY(ort_named_list(dataset, &named, &count, err));
    json_t *list = json_array();
    if (json_object_set_new(info, "abstracts", list) != 0) return ort_no_memory(err);
    for (size_t i = 0; i < count; i++) ORTHANT_TRY(describe(dataset, &named[i], list, err));
    return ORTHANT_OK;
}

static void add_text(ort_table *table, ort_buffer *text) {
    ort_table_add(table, text->size ? (const char *)text->bytes : "", text->size);
    ort_buffer_free(text);
}

static void add_options(ort_table *table, json_t *options) {
    enum { SHOWN = 40 };
    ort_buffer text = {0};
    const char *name;
    json_t *value;
    json_object_foreach(options, name, value) {
        if (json_is_array(value)) continue;
        ort_buffer_print(&text, "%s--%s", text.size ? " " : "", name);
        const char *given = json_string_value(value);
        if (!given) continue;
        size_t size = ort_text_valid_prefix(given, ORTHANT_MIN(strcspn(given, "\n"), (size_t)SHOWN));
        ort_buffer_print(&text, " %.*s%s", (int)size, given, given[size] ? "..." : "");
    }
    add_text(table, &text);
}

static void add_errors(ort_table *table, json_t *errors) {
    ort_buffer text = {0};
    const char *name;
    json_t *error;
    json_object_foreach(errors, name, error) {
        ort_buffer_print(&text, "%s%s ", text.size ? ", " : "", name);
        if (json_is_number(error)) ort_buffer_print(&text, "%.6g", json_number_value(error));
        else ort_buffer_print(&text, "inf");
    }
    add_text(table, &text);
}

void ort_info_write_abstracts(const json_t *info, FILE *file) {
    static const char *const heads[] = {"abstract", "made with", "size", "largest error"};
    const json_t *list = json_object_get(info, "abstracts");
    if (!json_array_size(list)) return;
    ort_table table = {.columns = ORTHANT_COUNT(heads), .left_aligned = 0xb};
    for (size_t i = 0; i < ORTHANT_COUNT(heads); i++) ort_table_print(&table, "%s", heads[i]);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        ort_table_print(&table, "%s%s", json_string_value(json_object_get(entry, "name")),
                        json_is_true(json_object_get(entry, "current")) ? "" : " (out of date)");
        add_options(&table, json_object_get(entry, "options"));
        ort_table_print(&table, "%s", ort_format_bytes((uint64_t)ort_info_number(entry, "bytes")).text);
        add_errors(&table, json_object_get(json_object_get(entry, "facts"), "error"));
    }
    fputc('\n', file);
    ort_table_finish(&table, file);
}
