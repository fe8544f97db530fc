#include "formats/out/rows.h"

#include <math.h>
#include <string.h>

#include "base/threads.h"

enum { BATCH_BYTES = 16 << 20, BATCH_ROWS = 1 << 20, BUFFERS = ORTHANT_MAX_LIST_DEPTH + 4 };

static ort_buffer *buffer_at(ort_rows_column *column, size_t i) {
    ort_buffer *others[] = {&column->values, &column->text, &column->present, &column->absent};
    return i < ORTHANT_COUNT(others) ? others[i] : &column->offsets[i - ORTHANT_COUNT(others)];
}

static void release(void *thing) {
    ort_rows *rows = thing;
    for (size_t i = 0; i < rows->column_count * BUFFERS; i++)
        ort_buffer_free(buffer_at(&rows->columns[i / BUFFERS], i % BUFFERS));
    ort_hashset_free(&rows->by_name);
}

ort_rows *ort_rows_make(ort_scope *scope, const char *name, size_t most_columns, bool (*fill)(ort_rows *),
                        void *source) {
    ort_rows *rows = ort_scope_zeroed(scope, 1, sizeof *rows);
    *rows = (ort_rows){scope,
                       name,
                       "",
                       name,
                       .columns = ort_scope_zeroed(scope, most_columns, sizeof(ort_rows_column)),
                       .fill = fill,
                       .source = source,
                       .most_bytes = BATCH_BYTES,
                       .share_of_progress = 1};
    rows->batch.fields = ort_scope_zeroed(scope, most_columns, sizeof(ort_field));
    rows->batch.data = ort_scope_zeroed(scope, most_columns, sizeof(ort_field_data));
    ort_scope_defer(scope, release, rows);
    return rows;
}

ort_rows_column *ort_rows_find_column(const ort_rows *rows, const char *name) {
    uint64_t hash = ort_hash_bytes(name, strlen(name)), number;
    for (size_t probe = 0; (number = ort_hashset_next(&rows->by_name, hash, &probe));)
        if (strcmp(rows->columns[number - 1].field.name, name) == 0) return &rows->columns[number - 1];
    return NULL;
}

ort_rows_column *ort_rows_add_column(ort_rows *rows, ort_field field) {
    if (ort_rows_find_column(rows, field.name))
        ort_raise(rows->scope, ORTHANT_INVALID, "two columns would be called '%s'; rename one", field.name);
    if (!ort_hashset_add(&rows->by_name, ort_hash_bytes(field.name, strlen(field.name)), rows->column_count + 1))
        ORTHANT_DO(rows->scope, ort_no_memory(ort_scope_error(rows->scope)));
    if (!field.attributes) field.attributes = "";
    rows->columns[rows->column_count].field = field;
    return &rows->columns[rows->column_count++];
}

static bool is_kept(const ort_rows *rows, size_t column) {
    return !rows->without_lists || !rows->columns[column].field.depth;
}

void ort_rows_describe(ort_rows *rows) {
    rows->batch.field_count = 0;
    for (size_t i = 0; i < rows->column_count; i++)
        if (is_kept(rows, i)) ((ort_field *)rows->batch.fields)[rows->batch.field_count++] = rows->columns[i].field;
}

void ort_rows_leave_out_lists(ort_rows *rows, const char *format) {
    ort_buffer *names = ort_scope_buffer(rows->scope);
    rows->without_lists = true;
    for (size_t i = 0; i < rows->column_count; i++)
        if (!is_kept(rows, i)) ort_buffer_print(names, "%s'%s'", names->size ? ", " : "", rows->columns[i].field.name);
    ORTHANT_DO(rows->scope, ort_buffer_status(names, ort_scope_error(rows->scope)));
    ort_rows_describe(rows);
    if (!rows->batch.field_count)
        ort_raise(rows->scope, ORTHANT_INVALID,
                  "%s cannot hold lists, and there is nothing else; .parquet and .root can", format);
    if (names->size)
        ort_scope_say(rows->scope, "%s cannot hold lists; left out %s", format, (const char *)names->bytes);
}

void ort_rows_spell_wide_integers(ort_rows *rows) {
    for (size_t i = 0; i < rows->column_count; i++)
        if (rows->columns[i].is_wide) rows->columns[i].field.dtype = ORTHANT_DTYPE_STRING;
}

void ort_rows_put_list(ort_rows_column *column, unsigned level, int64_t length) {
    ort_buffer *offsets = &column->offsets[level];
    int64_t *end = ort_buffer_extend(offsets, sizeof *end);
    if (end) *end = end[-1] + length;
}

static void mark(ort_buffer *marks, size_t place, int usual) {
    ort_buffer_fill(marks, usual, place - marks->size);
    ort_buffer_add_byte(marks, !usual);
}

void ort_rows_mark_null(ort_rows_column *column, size_t value) { mark(&column->present, value, true); }
void ort_rows_mark_absent(ort_rows_column *column, size_t row) { mark(&column->absent, row, false); }

static void add_text(ort_rows_column *column, const char *text, size_t size) {
    ort_buffer_add(&column->text, text, size);
    ort_buffer_add_u64(&column->values, column->text.size);
}

void ort_rows_put(ort_rows_column *column, const ort_values *values, size_t first, size_t count) {
    ort_dtype dtype = column->field.dtype;
    size_t size = ort_dtype_size(dtype);
    if (dtype != ORTHANT_DTYPE_STRING)
        ort_buffer_add(&column->values, (const uint8_t *)values->data + first * size, count * size);
    for (size_t i = first; dtype == ORTHANT_DTYPE_STRING && i < first + count; i++) {
        const ort_string *string = ((const ort_string *const *)values->data)[i];
        add_text(column, ort_string_text(string), ort_string_size(string));
    }
    for (size_t i = 0; values->states && i < count && !column->values.failed; i++) {
        if (values->states[first + i] == ORTHANT_PRESENT) continue;
        if (dtype == ORTHANT_DTYPE_FLOAT32) ((float *)column->values.bytes)[column->count + i] = NAN;
        else if (dtype == ORTHANT_DTYPE_FLOAT64) ((double *)column->values.bytes)[column->count + i] = NAN;
        else mark(&column->present, column->count + i, true);
    }
    column->count += count;
}

void ort_rows_put_nested(ort_rows_column *column, const int64_t *const *offsets, const ort_values *items, size_t first,
                         size_t count) {
    for (unsigned level = 0; level < column->field.depth; level++) {
        const int64_t *from = offsets[level] + first;
        int64_t *to = ort_buffer_extend(&column->offsets[level], count * sizeof *to);
        for (size_t i = 0; to && i < count; i++) to[i] = to[-1] + from[i + 1] - from[0];
        first = (size_t)from[0];
        count = (size_t)from[count] - first;
    }
    ort_rows_put(column, items, first, count);
}

void ort_rows_put_missing(ort_rows_column *column) {
    if (column->field.depth) ort_rows_put_list(column, 0, 0);
    else ort_rows_put(column, &(ort_values){.data = &(int64_t){0}, .states = &(uint8_t){ORTHANT_NULL}}, 0, 1);
}

void ort_rows_put_moment(ort_rows_column *column, ort_calendar calendar, double moment) {
    ort_short_text date = isnan(moment) ? (ort_short_text){0} : ort_format_moment(calendar, moment);
    if (isnan(moment)) mark(&column->present, column->count, true);
    add_text(column, date.text, strlen(date.text));
    column->count++;
}

static void begin(ort_rows_column *column) {
    for (size_t i = 0; i < BUFFERS; i++) buffer_at(column, i)->size = 0;
    for (unsigned level = 0; level < column->field.depth; level++) ort_buffer_add_u64(&column->offsets[level], 0);
    ort_buffer_fill(&column->values, 0, column->field.dtype == ORTHANT_DTYPE_STRING ? sizeof(int64_t) : 0);
    ort_buffer_extend(&column->text, 0);
    column->count = 0;
}

static size_t bytes_of(ort_rows *rows) {
    size_t bytes = 0;
    for (size_t i = 0; i < rows->column_count * BUFFERS; i++) {
        const ort_buffer *buffer = buffer_at(&rows->columns[i / BUFFERS], i % BUFFERS);
        ORTHANT_DO(rows->scope, ort_buffer_status(buffer, ort_scope_error(rows->scope)));
        bytes += buffer->size;
    }
    return bytes;
}

static void pack_bits(ort_buffer *bytes) {
    for (size_t i = 0; i < bytes->size; i++)
        bytes->bytes[i / 8] = (uint8_t)((i % 8 ? bytes->bytes[i / 8] : 0) | (bytes->bytes[i] != 0) << i % 8);
    bytes->size = (bytes->size + 7) / 8;
}

static ort_field_data finish(ort_rows_column *column, size_t rows) {
    if (column->present.size) ort_buffer_fill(&column->present, true, column->count - column->present.size);
    if (column->absent.size) ort_buffer_fill(&column->absent, false, rows - column->absent.size);
    pack_bits(&column->present);
    if (column->field.dtype == ORTHANT_DTYPE_BOOL) pack_bits(&column->values);
    ort_field_data data = {.validity = column->present.size ? column->present.bytes : NULL,
                           .values = column->values.bytes,
                           .text = (const char *)column->text.bytes,
                           .absent = column->absent.size ? column->absent.bytes : NULL};
    for (unsigned level = 0; level < column->field.depth; level++)
        data.offsets[level] = (const int64_t *)column->offsets[level].bytes;
    return data;
}

const ort_batch *ort_rows_next(ort_rows *rows) {
    for (size_t i = 0; i < rows->column_count; i++) begin(&rows->columns[i]);
    for (rows->filled = 0;
         (bytes_of(rows) < rows->most_bytes || !rows->filled) && rows->filled < BATCH_ROWS && rows->fill(rows);)
        ORTHANT_DO(rows->scope, ort_check_interrupt(ort_scope_error(rows->scope)));
    ort_rows_describe(rows);
    for (size_t i = 0, kept = 0; i < rows->column_count; i++)
        if (is_kept(rows, i)) ((ort_field_data *)rows->batch.data)[kept++] = finish(&rows->columns[i], rows->filled);
    rows->batch.bytes = bytes_of(rows);
    rows->given += rows->batch.rows = rows->filled;
    return rows->filled ? &rows->batch : NULL;
}
