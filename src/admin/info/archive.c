#include "admin/info/parts.h"
#include "store/tape/catalogue.h"

ort_status ort_info_describe_archive(ort_dataset *dataset, json_t *info, ort_error *err) {
    ort_catalogue catalogue = {0};
    ort_status status = ort_catalogue_load(dataset->store, &dataset->head.catalogue, &catalogue, err);
    uint64_t bytes = 0;
    for (size_t i = 0; i < ort_catalogue_count(&catalogue); i++) bytes += ort_catalogue_at(&catalogue, i)->size;
    if (status == ORTHANT_OK && catalogue.location && !dataset->abstract &&
        json_object_set_new(info, "archive",
                            json_pack("{ss sI sI}", "location", catalogue.location, "packs",
                                      (json_int_t)ort_catalogue_count(&catalogue), "bytes", (json_int_t)bytes)) != 0)
        status = ort_no_memory(err);
    ort_catalogue_free(&catalogue);
    return status;
}

void ort_info_write_archive(const json_t *info, FILE *file) {
    const json_t *archive = json_object_get(info, "archive");
    if (!archive) return;
    ort_table table = {.columns = 3, .left_aligned = 1};
    ort_table_print(&table, "archive");
    ort_table_print(&table, "packs");
    ort_table_print(&table, "on tape");
    ort_info_cell(&table, archive, "location");
    ort_info_cell(&table, archive, "packs");
    ort_table_print(&table, "%s", ort_format_bytes((uint64_t)ort_info_number(archive, "bytes")).text);
    fputc('\n', file);
    ort_table_finish(&table, file);
}
