/* Stored events as an Arrow stream. */
#include <errno.h>
#include <stdlib.h>

#include "api/api_call.h"
#include "derive/subset.h"
#include "formats/arrow/export.h"
#include "formats/out/rows.h"

typedef struct reader {
    ort_scope scope;
    ort_dataset *dataset;
    ort_options *options;
    const ort_subset_options *subset;
    ort_rows *rows;
    bool has_batch;
    ort_status status;
    ort_error err;
} reader;

static void open_rows(ort_scope *scope, const void *context) {
    reader *self = (reader *)context;
    if (self->dataset->is_grid)
        ort_raise(scope, ORTHANT_INVALID, "'%s' holds a grid, not events", self->dataset->store->location);
    self->rows = ort_subset_rows(scope, self->dataset, self->subset);
}

static void fill_rows(ort_scope *scope, const void *context) {
    (void)scope;
    reader *self = (reader *)context;
    self->has_batch = ort_rows_next(self->rows);
}

/* The Arrow owner takes the buffer over, and the next batch gets a new one. */
static const void *take(ort_scope *scope, ort_buffer *from) {
    ort_buffer *kept = ort_scope_buffer(scope);
    *kept = *from;
    *from = (ort_buffer){0};
    return kept->size ? kept->bytes : NULL;
}

static ort_arrow_node column_of(ort_scope *scope, ort_rows_column *column, unsigned level, size_t count) {
    if (level == column->field.depth)
        return ort_arrow_plain(column->field.dtype, count, take(scope, &column->present), take(scope, &column->values),
                               take(scope, &column->text));
    const int64_t *offsets = take(scope, &column->offsets[level]);
    return ort_arrow_lists(scope, count, offsets, 0, column_of(scope, column, level + 1, (size_t)offsets[count]));
}

static ort_arrow_node describe_batch(ort_scope *scope, const void *context) {
    const ort_rows *rows = context;
    ort_arrow_node record = ort_arrow_record(scope, rows->filled, rows->column_count);
    for (size_t i = 0; i < rows->column_count; i++)
        record.children[i] = column_of(scope, &rows->columns[i], 0, rows->filled);
    return record;
}

static ort_arrow_node describe_schema(ort_scope *scope, const void *context) {
    static const int64_t no_items[1];
    const ort_rows *rows = context;
    ort_arrow_node record = ort_arrow_record(scope, 0, rows->column_count);
    record.note = rows->attributes;
    for (size_t i = 0; i < rows->column_count; i++) {
        const ort_field *field = &rows->columns[i].field;
        ort_arrow_node node = ort_arrow_plain(field->dtype, 0, NULL, no_items, NULL);
        for (unsigned level = 0; level < field->depth; level++) node = ort_arrow_lists(scope, 0, no_items, 0, node);
        node.name = field->name;
        node.note = field->attributes;
        record.children[i] = node;
    }
    return record;
}

static int error_number(ort_status status) {
    return status == ORTHANT_OK            ? 0
           : status == ORTHANT_INTERRUPTED ? ECANCELED
           : status == ORTHANT_NO_MEMORY   ? ENOMEM
           : status == ORTHANT_BAD_DATA    ? EDOM
           : status == ORTHANT_CORRUPT     ? EBADMSG
                                           : EIO;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    reader *self = stream->private_data;
    return error_number(ort_arrow_export(describe_schema, self->rows, out, NULL, &self->err));
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    reader *self = stream->private_data;
    if (self->status != ORTHANT_OK) return error_number(self->status);
    ort_caller *before = ort_caller_swap(self->options ? &self->options->caller : NULL);
    self->status = ort_scope_step(&self->scope, fill_rows, self, &self->err);
    ort_caller_swap(before);
    out->release = NULL;
    if (self->status == ORTHANT_OK && self->has_batch)
        self->status = ort_arrow_export(describe_batch, self->rows, NULL, out, &self->err);
    return error_number(self->status);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return ((const reader *)stream->private_data)->err.message;
}

static void release(struct ArrowArrayStream *stream) {
    reader *self = stream->private_data;
    ort_scope_end(&self->scope);
    free(self);
    stream->release = NULL;
}

ort_status ort_dataset_read_events(ort_dataset *dataset, ort_options *options, struct ArrowArrayStream *out,
                                   ort_error *err) {
    reader *self = calloc(1, sizeof *self);
    if (!self) return ort_no_memory(err);
    ort_api_call call = ort_enter(options);
    const ort_subset_options *subset = &call.options->subset;
    *self = (reader){{subset->operation.query.threads}, dataset, options, subset};
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release, self};
    ort_status status = ort_leave(&call, ort_scope_step(&self->scope, open_rows, self, err));
    if (options) options->caller.done = 0;
    if (status == ORTHANT_OK) *out = stream;
    else release(&stream);
    return status;
}
