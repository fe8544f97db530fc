#include "admin/info.h"

#include "admin/info/parts.h"
#include "dataset/provenance.h"

enum { SOURCES_SHOWN = 10 };

static void write_files(const json_t *files, const char *head, const char *detail, size_t most, FILE *file) {
    size_t count = json_array_size(files);
    if (!count) return;
    ort_table table = {.columns = 2, .left_aligned = 3};
    ort_table_print(&table, "%s", head);
    ort_table_print(&table, "%s", detail);
    for (size_t i = 0; i < ORTHANT_MIN(count, most); i++) {
        ort_info_cell(&table, json_array_get(files, i), "file");
        ort_info_cell(&table, json_array_get(files, i), detail);
    }
    fputc('\n', file);
    ort_table_finish(&table, file);
    if (count > most) fprintf(file, "  and %zu more; --json lists all\n", count - most);
}

static void write_text(const json_t *info, bool is_grid, FILE *file) {
    (is_grid ? ort_info_write_grid : ort_info_write_events)(info, file);
    ort_info_write_definitions(info, file);
    ort_info_write_abstracts(info, file);
    ort_info_write_archive(info, file);
    write_files(json_object_get(info, "sources"), "source", is_grid ? "" : "rows", SOURCES_SHOWN, file);
    write_files(json_object_get(info, "skipped"), "skipped", "reason", SIZE_MAX, file);
}

ort_status ort_info_write(ort_dataset *dataset, bool as_json, FILE *file, ort_error *err) {
    json_t *provenance;
    ORTHANT_TRY(ort_provenance_load(dataset, &provenance, err));
    const json_t *sources = json_object_get(provenance, "sources");
    for (size_t i = 0; i < json_array_size(sources); i++) json_object_del(json_array_get(sources, i), "identity");
    json_t *info = json_pack("{ss si sI}", "kind", dataset->is_grid ? "grid" : "events", "format",
                             (int)dataset->head.format, "version", (json_int_t)dataset->version);
    ort_status status = (dataset->is_grid ? ort_info_describe_grid : ort_info_describe_events)(dataset, info, err);
    if (status == ORTHANT_OK) status = ort_info_describe_definitions(dataset, info, err);
    if (status == ORTHANT_OK) status = ort_info_describe_abstracts(dataset, info, err);
    if (status == ORTHANT_OK) status = ort_info_describe_archive(dataset, info, err);
    if (status == ORTHANT_OK && json_object_update(info, provenance) != 0) status = ort_no_memory(err);
    if (status == ORTHANT_OK && as_json) {
        json_dumpf(info, file, 0);
        fputc('\n', file);
    } else if (status == ORTHANT_OK) {
        write_text(info, dataset->is_grid, file);
    }
    json_decref(info);
    json_decref(provenance);
    return status;
}
