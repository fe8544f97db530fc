#include "formats/arrow_stream.h"

#include <string.h>

#include "formats/flatbuffer.h"

/* Numbers from Arrow's Message.fbs and Schema.fbs. */
enum { MESSAGE_KIND = 1, MESSAGE_HEADER = 2, MESSAGE_BODY_SIZE = 3 };
enum { KIND_SCHEMA = 1, KIND_BATCH = 3 };
enum { SCHEMA_FIELDS = 1 };
enum { FIELD_NAME = 0, FIELD_TYPE_KIND = 2, FIELD_TYPE = 3, FIELD_CHILDREN = 5, FIELD_METADATA = 6 };
enum { TYPE_NULL = 1, TYPE_INT = 2, TYPE_FLOAT = 3, TYPE_BOOL = 6, TYPE_LARGE_UTF8 = 20, TYPE_LARGE_LIST = 21 };
enum { BATCH_ROWS = 0, BATCH_NODES = 1, BATCH_BUFFERS = 2, BATCH_COMPRESSION = 3 };

static ort_status malformed(ort_error *err) {
    return ort_fail(err, ORTHANT_BAD_DATA, "the reader's Arrow stream is malformed");
}

static const char *our_metadata(ort_flat table, unsigned field, ort_arena *arena) {
    ort_flat pairs = ort_flat_vector(table, field, 4);
    for (size_t i = 0; i < pairs.count; i++) {
        const char *key = ort_flat_text(ort_flat_table_at(pairs, i), 0, arena);
        if (!key || strcmp(key, "orthant") == 0)
            return key ? ort_flat_text(ort_flat_table_at(pairs, i), 1, arena) : NULL;
    }
    return "";
}

static ort_dtype dtype_of(ort_flat field) {
    ort_flat type = ort_flat_table(field, FIELD_TYPE);
    switch (ort_flat_int(field, FIELD_TYPE_KIND, 1)) {
    case TYPE_NULL: return ORTHANT_DTYPE_NULL;
    case TYPE_BOOL: return ORTHANT_DTYPE_BOOL;
    case TYPE_LARGE_UTF8: return ORTHANT_DTYPE_STRING;
    case TYPE_FLOAT:
        if (ort_flat_int(type, 0, 2))
            return ort_flat_int(type, 0, 2) == 1 ? ORTHANT_DTYPE_FLOAT32 : ORTHANT_DTYPE_FLOAT64;
        break;
    case TYPE_INT:
        for (int step = 0; step < 4; step++)
            if (ort_flat_int(type, 0, 4) == 8 << step)
                return (ort_dtype)((ort_flat_int(type, 1, 1) ? ORTHANT_DTYPE_INT8 : ORTHANT_DTYPE_UINT8) + step);
        break;
    default: break;
    }
    return ORTHANT_DTYPE_COUNT;
}

static ort_status parse_schema(ort_arrow_stream *stream, ort_flat schema, ort_error *err) {
    ort_arena_reset(&stream->schema);
    ort_flat list = ort_flat_vector(schema, SCHEMA_FIELDS, 4);
    ort_field *fields = ort_arena_zeroed(&stream->schema, list.count * sizeof *fields);
    if (!fields) return ort_no_memory(err);
    for (size_t i = 0; i < list.count; i++) {
        ort_flat field = ort_flat_table_at(list, i);
        fields[i].name = ort_flat_text(field, FIELD_NAME, &stream->schema);
        fields[i].attributes = our_metadata(field, FIELD_METADATA, &stream->schema);
        if (!fields[i].name || !fields[i].attributes) return ort_no_memory(err);
        for (; ort_flat_int(field, FIELD_TYPE_KIND, 1) == TYPE_LARGE_LIST && fields[i].depth < ORTHANT_MAX_LIST_DEPTH;
             fields[i].depth++)
            field = ort_flat_table_at(ort_flat_vector(field, FIELD_CHILDREN, 4), 0);
        if ((fields[i].dtype = dtype_of(field)) == ORTHANT_DTYPE_COUNT) return malformed(err);
    }
    stream->batch = (ort_batch){.field_count = list.count, .fields = fields};
    return ORTHANT_OK;
}

/* A batch lists the lengths of its arrays and the places of their buffers, depth first. */
typedef struct batch_parser {
    ort_flat nodes, buffers;
    size_t next_node, next_buffer;
    ort_cursor body;
    bool failed;
} batch_parser;

static uint64_t next_node(batch_parser *parser, uint64_t needed, bool *has_nulls) {
    size_t index = parser->next_node++;
    uint64_t length = (uint64_t)ort_flat_word_at(parser->nodes, 2 * index);
    *has_nulls = ort_flat_word_at(parser->nodes, 2 * index + 1) != 0;
    parser->failed |= index >= parser->nodes.count || length < needed || length > UINT64_MAX / 128;
    return parser->failed ? 0 : length;
}

static const void *next_buffer(batch_parser *parser, uint64_t needed) {
    size_t index = parser->next_buffer++;
    uint64_t offset = (uint64_t)ort_flat_word_at(parser->buffers, 2 * index),
             size = (uint64_t)ort_flat_word_at(parser->buffers, 2 * index + 1);
    parser->failed |= index >= parser->buffers.count || size < needed || offset % 8 || offset > parser->body.left ||
                      size > parser->body.left - offset;
    return parser->failed ? NULL : parser->body.at + offset;
}

/* Gives the offsets, and turns the count of lists into that of the items under them. */
static const int64_t *next_offsets(batch_parser *parser, uint64_t *count) {
    static const int64_t none[] = {0};
    const int64_t *offsets = next_buffer(parser, *count ? (*count + 1) * sizeof *offsets : 0);
    if (!offsets || !*count) offsets = none, *count = 0;
    parser->failed |= offsets[0] < 0;
    for (uint64_t i = 0; i < *count; i++) parser->failed |= offsets[i] > offsets[i + 1];
    *count = (uint64_t)offsets[*count];
    return offsets;
}

static ort_field_data parse_field(batch_parser *parser, const ort_field *field, uint64_t count) {
    ort_field_data data = {0};
    bool has_nulls;
    for (unsigned level = 0; level < field->depth; level++) {
        count = next_node(parser, count, &has_nulls);
        parser->failed |= has_nulls;
        next_buffer(parser, 0);
        data.offsets[level] = next_offsets(parser, &count);
    }
    count = next_node(parser, count, &has_nulls);
    if (field->dtype == ORTHANT_DTYPE_NULL) return data;
    const uint8_t *validity = next_buffer(parser, has_nulls ? (count + 7) / 8 : 0);
    data.validity = has_nulls ? validity : NULL;
    if (field->dtype == ORTHANT_DTYPE_STRING) {
        data.values = next_offsets(parser, &count);
        data.text = next_buffer(parser, count);
    } else {
        data.values = next_buffer(parser, field->dtype == ORTHANT_DTYPE_BOOL ? (count + 7) / 8
                                                                             : count * ort_dtype_size(field->dtype));
    }
    return data;
}

static ort_status parse_batch(ort_arrow_stream *stream, ort_flat header, ort_cursor body, ort_error *err) {
    ort_batch *batch = &stream->batch;
    ort_field_data *data = ort_buffer_reset(&stream->data, batch->field_count * sizeof *data);
    if (!data) return ort_no_memory(err);
    batch_parser parser = {ort_flat_vector(header, BATCH_NODES, 16), ort_flat_vector(header, BATCH_BUFFERS, 16),
                           .body = body};
    parser.failed = !batch->fields || (uintptr_t)body.at % 8 || ort_flat_table(header, BATCH_COMPRESSION).at;
    batch->rows = (size_t)ort_flat_int(header, BATCH_ROWS, 8);
    batch->bytes = body.left;
    batch->data = data;
    for (size_t i = 0; i < batch->field_count && !parser.failed; i++)
        data[i] = parse_field(&parser, &batch->fields[i], batch->rows);
    return parser.failed ? malformed(err) : ORTHANT_OK;
}

ort_status ort_arrow_next(ort_arrow_stream *stream, ort_cursor *in, ort_arrow_event *event, ort_error *err) {
    uint64_t marker_and_size = ort_cursor_u64(in);
    size_t size = marker_and_size >> 32;
    ort_cursor bytes = {ort_cursor_take(in, size), size};
    if (in->failed || (uint32_t)marker_and_size != UINT32_MAX) return malformed(err);
    ort_flat message = ort_flat_root(&bytes), header = ort_flat_table(message, MESSAGE_HEADER);
    size = (size_t)ort_flat_int(message, MESSAGE_BODY_SIZE, 8);
    ort_cursor body = {ort_cursor_take(in, size), size};
    int64_t kind = ort_flat_int(message, MESSAGE_KIND, 1);
    if (in->failed || (kind != KIND_SCHEMA && kind != KIND_BATCH)) return malformed(err);
    *event = kind == KIND_SCHEMA ? ORTHANT_ARROW_SCHEMA : ORTHANT_ARROW_BATCH;
    ORTHANT_TRY(kind == KIND_SCHEMA ? parse_schema(stream, header, err) : parse_batch(stream, header, body, err));
    return bytes.failed ? malformed(err) : ORTHANT_OK;
}

void ort_arrow_stream_free(ort_arrow_stream *stream) {
    ort_arena_free(&stream->schema);
    ort_buffer_free(&stream->data);
}
