#include "ingest/stored_facts.h"

#include <string.h>

#include "abstracts/definitions/list.h"
#include "abstracts/updates.h"
#include "views/stored_rows.h"

static json_t *list_columns(ort_scope *scope, ort_dataset *dataset) {
    ort_event_choice all = ort_choose_all_events(scope, dataset, false, NULL);
    json_t *list = ort_scope_json(scope, json_array());
    for (size_t i = 0; i < all.column_count; i++) {
        const ort_column *column = all.columns[i];
        const char *path = json_string_value(json_object_get(ort_scope_parse(scope, column->attributes), "path"));
        ort_scope_append(scope, list,
                         json_pack("[siss]", column->name, (int)column->depth,
                                   column->dtype == ORTHANT_DTYPE_NULL ? "null" : ort_dtype_name(column->dtype),
                                   path ?: column->name));
    }
    return list;
}

static json_t *list_defined(ort_scope *scope, const ort_dataset *dataset) {
    const ort_definition_list *definitions = dataset->updates->columns;
    json_t *list = ort_scope_json(scope, json_array());
    for (size_t i = 0; i < definitions->count; i++)
        ort_scope_append(scope, list, json_string(definitions->items[i].name));
    return list;
}

/* A subset with a condition has one source in place of its files, so only its rows tell their names. */
static json_t *inherited_names(ort_scope *scope, ort_dataset *dataset, const json_t *provenance) {
    json_t *names = ort_scope_json(scope, json_object()),
           *first = json_array_get(json_object_get(provenance, "sources"), 0);
    const ort_column *files;
    ORTHANT_DO(scope, ort_dataset_find(dataset, ORTHANT_FILE_COLUMN, &files, ort_scope_error(scope)));
    if (!files || strcmp(json_string_value(json_object_get(first, "file")) ?: "", "a subset") != 0) return names;
    ort_rows *rows =
        ort_rows_of_events(scope, &(ort_event_choice){dataset, ort_scope_copy(scope, &files, sizeof(void *)), 1});
    rows->share_of_progress = 0;
    uint64_t end = json_object_get(provenance, "sorted") ? UINT64_MAX
                                                         : (uint64_t)json_integer_value(json_object_get(first, "rows"));
    for (const ort_batch *batch; rows->given < end && (batch = ort_rows_next(rows));) {
        const int64_t *offsets = batch->data->values;
        for (size_t i = 0; i < batch->rows; i++) {
            const char *name = batch->data->text + offsets[i];
            size_t size = (size_t)(offsets[i + 1] - offsets[i]);
            if (!json_object_getn(names, name, size) && json_object_setn_new(names, name, size, json_true()) != 0)
                ORTHANT_DO(scope, ort_no_memory(ort_scope_error(scope)));
        }
    }
    return names;
}

const char *ort_stored_facts(ort_scope *scope, ort_dataset *dataset, json_t *provenance) {
    const char *location = dataset->store->location;
    json_t *facts =
        json_pack("{so sI sb sO sO* sO sO sO}", "location", json_stringn_nocheck(location, strlen(location)), "version",
                  (json_int_t)dataset->version, "has_tape", (int)dataset->store->has_tape, "sources",
                  json_object_get(provenance, "sources"), "sorted", json_object_get(provenance, "sorted"), "columns",
                  list_columns(scope, dataset), "defined", list_defined(scope, dataset), "inherited_names",
                  inherited_names(scope, dataset, provenance));
    return ort_scope_dump(scope, ort_scope_json(scope, facts));
}
