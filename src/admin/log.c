#include "admin/log.h"

#include <jansson.h>
#include <string.h>
#include <time.h>

#include "base/table.h"
#include "dataset/named.h"
#include "dataset/versions.h"

enum { NAMES_SHOWN = 4 };

static const char *const changes[] = {"added", "dropped", "changed"};

static bool same_values(const ort_column *a, const ort_column *b) {
    bool same = a->dtype == b->dtype && a->depth == b->depth;
    for (unsigned level = 0; same && level <= a->depth; level++)
        same = a->streams[level].digest == b->streams[level].digest;
    return same;
}

/* Lists under `if_lacking` the columns of `dataset` that `other` lacks, and under `if_different`, unless that is NULL,
 * those that differ there. `other` may be NULL. */
static ort_status compare(ort_dataset *dataset, ort_dataset *other, const char *if_lacking, const char *if_different,
                          json_t *entry, ort_error *err) {
    for (size_t i = 0; i < dataset->column_count; i++) {
        const ort_column *column, *twin = NULL;
        ORTHANT_TRY(ort_dataset_column(dataset, i, &column, err));
        if (other) ORTHANT_TRY(ort_dataset_find(other, column->name, &twin, err));
        const char *list = !twin ? if_lacking : same_values(column, twin) ? NULL : if_different;
        if (list && strcmp(column->name, ORTHANT_FILE_COLUMN) != 0 &&
            json_array_append_new(json_object_get(entry, list), json_string(column->name)) != 0)
            return ort_no_memory(err);
    }
    return ORTHANT_OK;
}

/* The same for named abstracts, which are listed as "#NAME". */
static ort_status compare_abstracts(ort_dataset *dataset, ort_dataset *other, const char *if_lacking,
                                    const char *if_different, json_t *entry, ort_error *err) {
    const ort_named *all, *twin = NULL;
    size_t count;
    ORTHANT_TRY(ort_named_list(dataset, &all, &count, err));
    for (const ort_named *named = all; named && named < all + count; named++) {
        if (other) ORTHANT_TRY(ort_named_find(other, named->name, &twin, err));
        const char *list = !twin ? if_lacking : ort_named_equal(named, twin) ? NULL : if_different;
        if (list && json_array_append_new(json_object_get(entry, list), json_sprintf("#%s", named->name)) != 0)
            return ort_no_memory(err);
    }
    return ORTHANT_OK;
}

static json_t *entry_for(const ort_dataset *version) {
    ort_short_text time;
    struct tm parts = {0};
    gmtime_r(&(time_t){(time_t)(version->time / 1000)}, &parts);
    strftime(time.text, sizeof time.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    json_t *size = version->is_grid ? json_object() : json_integer((json_int_t)ort_dataset_rows(version));
    for (size_t i = 0; i < version->dimension_count; i++)
        json_object_set_new(size, version->dimensions[i].name, json_integer((json_int_t)version->dimensions[i].length));
    return json_pack("{sI ss so s[] s[] s[]}", "version", (json_int_t)version->version, "time", time.text,
                     version->is_grid ? "dimensions" : "rows", size, changes[0], changes[1], changes[2]);
}

static ort_status add_entry(ort_dataset *version, ort_dataset *before, json_t *entries, ort_error *err) {
    json_t *entry = entry_for(version);
    if (json_array_append_new(entries, entry) != 0) return ort_no_memory(err);
    ORTHANT_TRY(compare(version, before, "added", "changed", entry, err));
    ORTHANT_TRY(compare_abstracts(version, before, "added", "changed", entry, err));
    if (!before) return ORTHANT_OK;
    ORTHANT_TRY(compare(before, version, "dropped", NULL, entry, err));
    return compare_abstracts(before, version, "dropped", NULL, entry, err);
}

static ort_status add_entries(const ort_dataset *newest, json_t *entries, ort_error *err) {
    ort_dataset *version = NULL;
    ort_status status = ort_version_open(newest->store, &newest->manifest, &version, err);
    while (version) {
        ort_dataset *before = NULL;
        if (status == ORTHANT_OK && version->version > newest->head.oldest_version)
            status = ort_version_open(newest->store, &version->previous, &before, err);
        if (status == ORTHANT_OK) status = add_entry(version, before, entries, err);
        ort_dataset_close(version);
        version = before;
    }
    return status;
}

static void describe_size(json_t *entry, ort_buffer *text) {
    const char *name;
    json_t *length = json_object_get(entry, "rows");
    if (length) ort_buffer_print(text, "%lld events", json_integer_value(length));
    json_object_foreach(json_object_get(entry, "dimensions"), name, length)
        ort_buffer_print(text, "%s%s %lld", text->size ? ", " : "", name, json_integer_value(length));
}

static void describe_changes(json_t *entry, ort_buffer *text) {
    for (size_t change = 0; change < ORTHANT_COUNT(changes); change++) {
        const json_t *names = json_object_get(entry, changes[change]);
        size_t count = json_array_size(names);
        if (count) ort_buffer_print(text, "%s%s", text->size ? "; " : "", changes[change]);
        size_t columns = count;
        while (columns && *json_string_value(json_array_get(names, columns - 1)) == '#') columns--;
        if (columns > NAMES_SHOWN) ort_buffer_print(text, " %zu columns", columns);
        for (size_t i = columns > NAMES_SHOWN ? columns : 0; i < count; i++)
            ort_buffer_print(text, "%s %s", i ? "," : "", json_string_value(json_array_get(names, i)));
    }
}

static void add_cell(ort_table *table, void (*describe)(json_t *, ort_buffer *), json_t *entry) {
    ort_buffer text = {0};
    describe(entry, &text);
    ort_table_add(table, text.size ? (const char *)text.bytes : "", text.size);
    ort_buffer_free(&text);
}

static void write_text(const json_t *entries, FILE *file) {
    static const char *const heads[] = {"version", "time", "size", "columns"};
    ort_table table = {.columns = ORTHANT_COUNT(heads), .left_aligned = 0xe};
    for (size_t i = 0; i < ORTHANT_COUNT(heads); i++) ort_table_print(&table, "%s", heads[i]);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        ort_table_print(&table, "%lld", json_integer_value(json_object_get(entry, "version")));
        ort_table_print(&table, "%s", json_string_value(json_object_get(entry, "time")));
        add_cell(&table, describe_size, entry);
        add_cell(&table, describe_changes, entry);
    }
    ort_table_finish(&table, file);
}

ort_status ort_log_write(const ort_dataset *dataset, bool as_json, FILE *file, ort_error *err) {
    if (dataset->abstract) return ort_fail(err, ORTHANT_INVALID, "an abstract has no log but that of its dataset");
    json_t *log = json_pack("{s[]}", "versions"), *entries = json_object_get(log, "versions");
    ort_status status = add_entries(dataset, entries, err);
    if (status == ORTHANT_OK && as_json) {
        json_dumpf(log, file, 0);
        fputc('\n', file);
    } else if (status == ORTHANT_OK) {
        write_text(entries, file);
    }
    json_decref(log);
    return status;
}
