#include "formats/arrow/import.h"

#include <string.h>

#include "base/threads.h"
#include "formats/arrow/export.h"

static void release_batch(ort_arrow_import *self) {
    if (self->array.release) self->array.release(&self->array);
    ort_arena_reset(&self->converted);
}

static void release(void *thing) {
    ort_arrow_import *self = thing;
    release_batch(self);
    if (self->schema.release) self->schema.release(&self->schema);
    ort_arena_free(&self->converted);
}

static void check(const ort_arrow_import *self, int outcome) {
    if (!outcome) return;
    const char *why = self->stream->get_last_error(self->stream);
    ort_raise(self->scope, ORTHANT_BAD_DATA, "the stream failed: %s", why ? why : strerror(outcome));
}

static size_t take_size(const char **at) {
    int32_t size;
    memcpy(&size, *at, sizeof size);
    *at += sizeof size;
    return (size_t)size;
}

static const char *note_in(ort_scope *scope, const struct ArrowSchema *schema) {
    static const char key[] = "orthant";
    const char *at = schema->metadata;
    for (size_t pairs = at ? take_size(&at) : 0; pairs--;) {
        size_t size = take_size(&at);
        bool found = size == strlen(key) && memcmp(at, key, size) == 0;
        at += size;
        size = take_size(&at);
        if (found) {
            json_t *note = json_loadb(at, size, JSON_ALLOW_NUL, NULL);
            if (note) ort_scope_json(scope, note); /* not inside the macro, which would call it twice */
            if (!json_is_object(note))
                ort_raise(scope, ORTHANT_INVALID, "the metadata under 'orthant' must be a JSON object");
            return ort_scope_dump(scope, note);
        }
        at += size;
    }
    return "";
}

static bool is_list(const struct ArrowSchema *type) { return strcasecmp(type->format, "+l") == 0; }

static ort_field field_of(ort_scope *scope, const struct ArrowSchema *type) {
    ort_field field = {type->name ? type->name : "", note_in(scope, type)};
    for (; is_list(type) && field.depth < ORTHANT_MAX_LIST_DEPTH; type = type->children[0]) field.depth++;
    const char *format = strcmp(type->format, "u") == 0 ? "U" : type->format;
    while (field.dtype < ORTHANT_DTYPE_COUNT && strcmp(format, ort_arrow_format(field.dtype)) != 0) field.dtype++;
    if (field.dtype == ORTHANT_DTYPE_COUNT || type->dictionary)
        ort_raise(
            scope, ORTHANT_INVALID,
            "column '%s' has the Arrow format '%s'%s; a column holds bools, numbers or strings, inside at most %d lists",
            field.name, format, type->dictionary ? " with a dictionary" : "", ORTHANT_MAX_LIST_DEPTH);
    return field;
}

ort_arrow_import *ort_arrow_import_open(ort_scope *scope, struct ArrowArrayStream *stream) {
    ort_arrow_import *self = ort_scope_copy(scope, &(ort_arrow_import){scope, stream}, sizeof *self);
    ort_scope_defer(scope, release, self);
    check(self, stream->get_schema(stream, &self->schema));
    if (strcmp(self->schema.format, "+s") != 0)
        ort_raise(scope, ORTHANT_INVALID, "the stream must hold record batches, not '%s'", self->schema.format);
    size_t count = (size_t)self->schema.n_children;
    ort_field *fields = ort_scope_zeroed(scope, count, sizeof *fields);
    for (size_t i = 0; i < count; i++) fields[i] = field_of(scope, self->schema.children[i]);
    self->note = note_in(scope, &self->schema);
    self->batch = (ort_batch){count, fields, ort_scope_zeroed(scope, count, sizeof(ort_field_data))};
    return self;
}

/* The items of an array that a batch has. */
typedef struct span {
    size_t first, count;
} span;

static void *room(ort_arrow_import *self, size_t size) {
    return ort_trap_memory(&self->scope->trap, ort_arena_zeroed(&self->converted, size));
}

static bool bit_at(const uint8_t *bits, size_t i) { return bits[i / 8] >> i % 8 & 1; }

static const uint8_t *take_bits(ort_arrow_import *self, const uint8_t *bits, span part) {
    if (!bits || part.first % 8 == 0) return bits ? bits + part.first / 8 : NULL;
    uint8_t *shifted = room(self, part.count / 8 + 1);
    for (size_t i = 0; i < part.count; i++) shifted[i / 8] |= (uint8_t)(bit_at(bits, part.first + i) << i % 8);
    return shifted;
}

/* Offsets from 0. `part` becomes that of the items. */
static const int64_t *take_offsets(ort_arrow_import *self, const char *name, const void *given, bool wide, span *part) {
    int64_t *offsets = room(self, (part->count + 1) * sizeof *offsets), base = 0;
    for (size_t i = 0; part->count && i <= part->count; i++) {
        int64_t offset = wide ? ((const int64_t *)given)[part->first + i] : ((const int32_t *)given)[part->first + i];
        if (!i) base = offset;
        if (offset < 0 || (i && offset - base < offsets[i - 1]))
            ort_raise(self->scope, ORTHANT_BAD_DATA, "the offsets of column '%s' do not rise", name);
        offsets[i] = offset - base;
    }
    self->batch.bytes += part->count * sizeof *offsets;
    *part = (span){(size_t)base, (size_t)offsets[part->count]};
    return offsets;
}

static span within(const ort_arrow_import *self, const char *name, const struct ArrowArray *array, span part) {
    if (part.first + part.count > (size_t)array->length)
        ort_raise(self->scope, ORTHANT_BAD_DATA, "column '%s' has fewer items than its rows need", name);
    return (span){part.first + (size_t)array->offset, part.count};
}

static void check_text(const ort_arrow_import *self, const char *name, const ort_field_data *data, size_t count) {
    const int64_t *ends = data->values;
    for (size_t i = 0; i < count; i++) {
        size_t size = (size_t)(ends[i + 1] - ends[i]);
        if (ort_text_valid_prefix(data->text + ends[i], size) < size)
            ort_raise(self->scope, ORTHANT_BAD_DATA, "column '%s' holds text that is not UTF-8", name);
    }
}

static ort_field_data take_column(ort_arrow_import *self, size_t number) {
    const ort_field *field = &self->batch.fields[number];
    const struct ArrowSchema *type = self->schema.children[number];
    const struct ArrowArray *array = self->array.children[number];
    ort_field_data data = {0};
    span part = within(self, field->name, array, (span){(size_t)self->array.offset, self->batch.rows});
    for (unsigned level = 0; level < field->depth; level++, type = type->children[0]) {
        const uint8_t *validity = array->null_count ? take_bits(self, array->buffers[0], part) : NULL;
        size_t lists = part.count;
        const int64_t *offsets = take_offsets(self, field->name, array->buffers[1], type->format[1] == 'L', &part);
        for (size_t i = 0; validity && i < lists; i++)
            if (!bit_at(validity, i) && offsets[i + 1] > offsets[i])
                ort_raise(self->scope, ORTHANT_BAD_DATA, "column '%s' has a null list that is not empty", field->name);
        data.offsets[level] = offsets;
        part = within(self, field->name, array = array->children[0], part);
    }
    if (field->dtype == ORTHANT_DTYPE_NULL) return data;
    size_t count = part.count;
    self->batch.bytes += count * ort_dtype_size(field->dtype);
    data.validity = array->null_count ? take_bits(self, array->buffers[0], part) : NULL;
    if (field->dtype == ORTHANT_DTYPE_STRING) {
        data.values = take_offsets(self, field->name, array->buffers[1], *type->format == 'U', &part);
        data.text = part.count ? (const char *)array->buffers[2] + part.first : "";
        self->batch.bytes += part.count;
        check_text(self, field->name, &data, count);
    } else if (field->dtype == ORTHANT_DTYPE_BOOL) {
        data.values = take_bits(self, array->buffers[1], part);
    } else if (count) {
        data.values = (const uint8_t *)array->buffers[1] + part.first * ort_dtype_size(field->dtype);
    }
    return data;
}

const ort_batch *ort_arrow_import_next(ort_arrow_import *import) {
    do {
        release_batch(import);
        ORTHANT_DO(import->scope, ort_check_interrupt(ort_scope_error(import->scope)));
        check(import, import->stream->get_next(import->stream, &import->array));
        if (!import->array.release) return NULL;
    } while (!import->array.length);
    import->batch.rows = (size_t)import->array.length;
    import->batch.bytes = 0;
    for (size_t i = 0; i < import->batch.field_count; i++)
        ((ort_field_data *)import->batch.data)[i] = take_column(import, i);
    return &import->batch;
}
