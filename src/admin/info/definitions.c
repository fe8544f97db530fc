#include <string.h>

#include "abstracts/definitions/list.h"
#include "admin/info/parts.h"
#include "base/format.h"

typedef struct request {
    ort_dataset *dataset;
    json_t *info;
} request;

/* Where the other grids are, without what tells whether they have changed. */
static json_t *places_of(ort_scope *scope, json_t *with) {
    json_t *places = ort_scope_json(scope, json_deep_copy(with)), *entry;
    const char *name;
    json_object_foreach(places, name, entry) {
        json_object_del(entry, "digests");
        json_object_del(entry, "manifest");
    }
    return json_incref(places);
}

static void describe(ort_scope *scope, const void *context) {
    const request *asked = context;
    const ort_definition_list *list = &ort_definitions_stored(scope, asked->dataset)->columns;
    if (!list->count) return;
    json_t *entries = json_array();
    ort_scope_set(scope, asked->info, "definitions", entries);
    for (size_t i = 0; i < list->count; i++) {
        const ort_definition *definition = &list->items[i];
        json_t *entry = json_pack("{ss sb sb sn}", "name", definition->name, "replaces", definition->replaced != NULL,
                                  "dropped", definition->is_dropped, "script");
        ort_scope_append(scope, entries, entry);
        if (!definition->script) continue;
        if (json_object_update(entry, ort_kept_text(scope, definition->script)) != 0)
            ORTHANT_DO(scope, ort_no_memory(ort_scope_error(scope)));
        ort_scope_set(scope, entry, "reads", json_incref(definition->script->reads));
        ort_scope_set(scope, entry, "with", places_of(scope, definition->script->with));
    }
}

ort_status ort_info_describe_definitions(ort_dataset *dataset, json_t *info, ort_error *err) {
    return ort_scope_run(&(ort_scope){0}, describe, &(request){dataset, info}, err);
}

/* The last line, which gives the value. */
static void add_script(ort_table *table, const char *script) {
    enum { SHOWN = 70 };
    size_t end = strlen(script);
    while (end && strchr(" \t\r\n", script[end - 1])) end--;
    const char *newline = memrchr(script, '\n', end), *line = newline ? newline + 1 : script;
    size_t length = (size_t)(script + end - line),
           size = ort_text_valid_prefix(line, ORTHANT_MIN(length, (size_t)SHOWN));
    ort_table_print(table, "%s%.*s%s", newline ? "... " : "", (int)size, line, size < length ? "..." : "");
}

void ort_info_write_definitions(const json_t *info, FILE *file) {
    const json_t *list = json_object_get(info, "definitions");
    if (!json_array_size(list)) return;
    ort_table table = {.columns = 2, .left_aligned = 3};
    ort_table_print(&table, "defined");
    ort_table_print(&table, "as");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *script = json_string_value(json_object_get(entry, "script"));
        ort_table_print(&table, "%s%s", json_string_value(json_object_get(entry, "name")),
                        json_is_true(json_object_get(entry, "dropped")) ? " (dropped)" : "");
        add_script(&table, script ? script : "(no script)");
    }
    fputc('\n', file);
    ort_table_finish(&table, file);
}
