/* CSV as in RFC 4180, with line feeds. A missing value is an empty cell, and an empty string is "". */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/out/files.h"

static void add_text(ort_buffer *out, const char *text, size_t size) {
    /* A spreadsheet would run such a cell as a formula. After an apostrophe it stays text. */
    bool formula = size && *text && strchr("=+-@\t\r", *text), quoted = !size || formula;
    for (size_t i = 0; i < size; i++) quoted |= strchr(",;\"\t\r\n", text[i]) != NULL;
    ort_buffer_add(out, "\"'", quoted + formula);
    for (size_t i = 0; i < size; i++) ort_buffer_fill(out, text[i], text[i] == '"' ? 2 : 1);
    ort_buffer_fill(out, '"', quoted);
}

static void add_plain(ort_buffer *out, const char *text) { ort_buffer_add(out, text, strlen(text)); }

static bool bit_at(const uint8_t *bits, size_t i) { return bits[i / 8] >> i % 8 & 1; }

static void add_cell(ort_buffer *out, ort_dtype dtype, bool are_digits, const ort_field_data *data, size_t row) {
    if (dtype == ORTHANT_DTYPE_NULL || (data->validity && !bit_at(data->validity, row))) return;
    const void *value = (const uint8_t *)data->values + row * ort_dtype_size(dtype);
    if (dtype == ORTHANT_DTYPE_BOOL) {
        add_plain(out, bit_at(data->values, row) ? "true" : "false");
    } else if (dtype == ORTHANT_DTYPE_STRING) {
        const int64_t *offsets = value;
        size_t size = (size_t)(offsets[1] - offsets[0]);
        if (are_digits) ort_buffer_add(out, data->text + offsets[0], size);
        else add_text(out, data->text + offsets[0], size);
    } else if (dtype == ORTHANT_DTYPE_FLOAT32) {
        if (!isnan(*(const float *)value)) add_plain(out, ort_format_float32(*(const float *)value).text);
    } else if (dtype == ORTHANT_DTYPE_FLOAT64) {
        if (!isnan(*(const double *)value)) add_plain(out, ort_format_float(*(const double *)value).text);
    } else {
        int64_t whole;
        if (ort_values_convert(&(ort_values){dtype, 1, value}, ORTHANT_DTYPE_INT64, &whole))
            add_plain(out, ort_format_int(whole).text);
        else ort_buffer_print(out, "%" PRIu64, (uint64_t)whole);
    }
}

/* The names, if `batch` is NULL. */
static void add_line(ort_buffer *out, const ort_rows *rows, const bool *are_digits, const ort_batch *batch,
                     size_t row) {
    size_t start = out->size;
    for (size_t i = 0; i < rows->batch.field_count; i++) {
        const ort_field *field = &rows->batch.fields[i];
        ort_buffer_fill(out, ',', i > 0);
        if (batch) add_cell(out, field->dtype, are_digits[i], &batch->data[i], row);
        else add_text(out, field->name, strlen(field->name));
    }
    ort_buffer_fill(out, '"', out->size == start ? 2 : 0); /* readers skip a blank line */
    ort_buffer_add_byte(out, '\n');
}

static void close_file(void *file) { fclose(file); }

void ort_write_csv(ort_scope *scope, const char *path, ort_rows *const *tables, size_t count) {
    ort_rows *rows = tables[count - 1];
    ort_rows_spell_wide_integers(rows);
    ort_rows_leave_out_lists(rows, "CSV");
    FILE *file = fopen(path, "wxe");
    if (!file) ort_raise(scope, ORTHANT_IO, "%s", ort_cause(errno));
    ort_scope_defer(scope, close_file, file);
    ort_buffer *text = ort_scope_buffer(scope);
    bool *are_digits = ort_scope_zeroed(scope, rows->batch.field_count, sizeof *are_digits);
    for (size_t i = 0; i < rows->batch.field_count; i++)
        are_digits[i] = ort_rows_find_column(rows, rows->batch.fields[i].name)->is_wide;
    add_line(text, rows, are_digits, NULL, 0);
    for (const ort_batch *batch = &rows->batch; batch; batch = ort_rows_next(rows), text->size = 0) {
        for (size_t row = 0; row < batch->rows; row++) add_line(text, rows, are_digits, batch, row);
        ORTHANT_DO(scope, ort_buffer_status(text, ort_scope_error(scope)));
        if (fwrite(text->bytes, 1, text->size, file) != text->size || fflush(file) != 0)
            ort_raise(scope, ORTHANT_IO, "%s", ort_cause(errno));
    }
}
