#include <string.h>

#include "admin/info/parts.h"
#include "dataset/texts.h"

static json_t *column_json(const ort_column *column, uint64_t rows, json_int_t *all_bytes) {
    const ort_abstract *outer = &column->streams[0].root.abstract,
                       *values = &column->streams[column->depth].root.abstract;
    json_int_t bytes = 0;
    for (unsigned level = 0; level <= column->depth; level++)
        bytes += (json_int_t)column->streams[level].root.abstract.bytes;
    *all_bytes += bytes;
    return json_pack("{ss ss sI sI sI sI so so so}", "name", column->name, "type",
                     ort_column_type_text(column->dtype, column->depth).text, "bytes", bytes, "values",
                     (json_int_t)(values->values - values->absent), "missing",
                     (json_int_t)(values->nans + values->nulls), "absent_rows",
                     (json_int_t)(rows - outer->rows + outer->absent), "min",
                     ort_info_bound(column, values, values->min), "max", ort_info_bound(column, values, values->max),
                     "attributes", ort_info_attributes(column));
}

ort_status ort_info_describe_events(ort_dataset *dataset, json_t *info, ort_error *err) {
    if (json_object_update_new(info, json_pack("{sI sI sI si s[]}", "rows", (json_int_t)ort_dataset_rows(dataset),
                                               "leaf_size", (json_int_t)dataset->layout.leaf_shape[0], "leaves",
                                               (json_int_t)ort_layout_whole(&dataset->layout).leaves, "bytes", 0,
                                               "columns")) != 0)
        return ort_no_memory(err);
    json_int_t bytes = 0;
    for (size_t i = 0; i < dataset->column_count; i++) {
        const ort_column *column;
        ORTHANT_TRY(ort_dataset_column(dataset, i, &column, err));
        if (strcmp(column->name, ORTHANT_FILE_COLUMN) == 0) continue;
        if (*column->attributes && !ort_is_json_object(column->attributes))
            return ort_ref_damaged(dataset->store, &dataset->pages[i / ORTHANT_PAGE_COLUMNS].ref,
                                   "not a page of columns", err);
        if (json_array_append_new(json_object_get(info, "columns"),
                                  ort_info_known(column, column_json(column, ort_dataset_rows(dataset), &bytes))) != 0)
            return ort_no_memory(err);
    }
    json_integer_set(json_object_get(info, "bytes"), bytes);
    return ORTHANT_OK;
}

static void write_columns(const json_t *columns, FILE *file) {
    static const char *const heads[] = {"column",  "type",        "size",  "min",  "max",
                                        "missing", "absent rows", "units", "title"};
    ort_table table = {.columns = ORTHANT_COUNT(heads), .left_aligned = 0x183};
    for (size_t i = 0; i < ORTHANT_COUNT(heads); i++) ort_table_print(&table, "%s", heads[i]);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        ort_info_cell(&table, column, "name");
        ort_info_cell(&table, column, "type");
        ort_table_print(&table, "%s", ort_format_bytes((uint64_t)ort_info_number(column, "bytes")).text);
        ort_info_cell(&table, column, "min");
        ort_info_cell(&table, column, "max");
        ort_info_cell(&table, ort_info_number(column, "missing") ? column : NULL, "missing");
        ort_info_cell(&table, ort_info_number(column, "absent_rows") ? column : NULL, "absent_rows");
        ort_info_cell(&table, json_object_get(column, "attributes"), "units");
        ort_info_cell(&table, json_object_get(column, "attributes"), "title");
    }
    ort_table_finish(&table, file);
}

static void write_sorted(const json_t *ranges, FILE *file) {
    static const char *const keys[] = {"by", "first", "rows"}, *const heads[] = {"sorted by", "from row", "rows"};
    if (!json_array_size(ranges)) return;
    ort_table table = {.columns = ORTHANT_COUNT(keys), .left_aligned = 1};
    for (size_t k = 0; k < ORTHANT_COUNT(keys); k++) ort_table_print(&table, "%s", heads[k]);
    for (size_t i = 0; i < json_array_size(ranges) * ORTHANT_COUNT(keys); i++)
        ort_info_cell(&table, json_array_get(ranges, i / ORTHANT_COUNT(keys)), keys[i % ORTHANT_COUNT(keys)]);
    fputc('\n', file);
    ort_table_finish(&table, file);
}

void ort_info_write_events(const json_t *info, FILE *file) {
    const json_t *columns = json_object_get(info, "columns");
    fprintf(file, "%lld events, %zu columns, %s; version %lld; leaves: %lld, of %lld events\n\n",
            ort_info_number(info, "rows"), json_array_size(columns),
            ort_format_bytes((uint64_t)ort_info_number(info, "bytes")).text, ort_info_number(info, "version"),
            ort_info_number(info, "leaves"), ort_info_number(info, "leaf_size"));
    write_columns(columns, file);
    write_sorted(json_object_get(info, "sorted"), file);
}
