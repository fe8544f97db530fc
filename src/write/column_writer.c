#include "write/column_writer.h"

#include <string.h>

#include "dataset/chunk_patch.h"
#include "tree/visit.h"
#include "write/long_ints.h"

typedef struct pending_chunk {
    uint64_t code;
    ort_entry entry;
    bool is_stored; /* in an index object, and not in the stripe */
} pending_chunk;

ort_column_writer *ort_column_writer_make(const ort_field *field, ort_arena *arena) {
    ort_column_writer *writer = ort_arena_zeroed(arena, sizeof *writer);
    if (!writer) return NULL;
    size_t streams = field->depth + 1;
    writer->column = (ort_column){
        .name = ort_arena_text(arena, field->name, strlen(field->name)),
        .attributes = ort_arena_text(arena, field->attributes, strlen(field->attributes)),
        .dtype = field->dtype,
        .depth = field->depth,
        .streams = ort_arena_zeroed(arena, streams * sizeof(ort_stream)),
    };
    writer->streams = ort_arena_zeroed(arena, streams * sizeof *writer->streams);
    return writer->column.name && writer->column.attributes && writer->column.streams && writer->streams ? writer
                                                                                                         : NULL;
}

void ort_column_writer_free(ort_column_writer *writer) {
    for (ort_stream_writer *stream = writer->streams; stream <= writer->streams + writer->column.depth; stream++) {
        ort_buffer_free(&stream->staged);
        ort_buffer_free(&stream->states);
        ort_buffer_free(&stream->stripe);
        ort_buffer_free(&stream->pending);
        ort_index_builder_free(&stream->index);
    }
    ort_strings_free(&writer->strings);
}

static ort_values staged_values(const ort_stream_writer *stream) {
    return (ort_values){stream->dtype, stream->count, stream->staged.bytes,
                        stream->states.size ? stream->states.bytes : NULL};
}

static ort_status add_converted(const ort_values *values, ort_dtype to, ort_buffer *out, ort_error *err) {
    void *place = ort_buffer_extend(out, values->count * ort_dtype_size(to));
    if (!place) return ort_no_memory(err);
    return ort_values_convert(values, to, place) ? ORTHANT_OK : ORTHANT_BAD_DATA;
}

/* Brings what is staged to a type that also holds `values`, and adds them in that type. */
static ort_status add_widened(ort_stream_writer *stream, const ort_values *values, ort_dtype to, ort_error *err) {
    if (to != stream->dtype && stream->count) {
        ort_values staged = staged_values(stream);
        ort_buffer wider = {0};
        ort_status status = add_converted(&staged, to, &wider, err);
        ort_buffer_free(status == ORTHANT_OK ? &stream->staged : &wider);
        ORTHANT_TRY(status);
        stream->staged = wider;
    }
    stream->dtype = to;
    ort_status status = add_converted(values, to, &stream->staged, err);
    if (status != ORTHANT_OK) stream->staged.size = stream->count * ort_dtype_size(to);
    return status;
}

static ort_status stage(ort_stream_writer *stream, const ort_values *values, ort_error *err) {
    if (stream->count + values->count > ORTHANT_MAX_CHUNK_VALUES)
        return ort_fail(err, ORTHANT_BAD_DATA, "one leaf would hold more than %d values; use a smaller --leaf-size",
                        ORTHANT_MAX_CHUNK_VALUES);
    ort_dtype before = stream->count ? stream->dtype : values->dtype, to;
    ort_status status =
        ort_dtype_widen(before, values->dtype, &to) ? add_widened(stream, values, to, err) : ORTHANT_BAD_DATA;
    if (status == ORTHANT_BAD_DATA && to == ORTHANT_DTYPE_INT64)
        status = add_widened(stream, values, ORTHANT_DTYPE_UINT64, err);
    if (status == ORTHANT_BAD_DATA)
        return ort_fail(err, status, "no type holds both its %s values and the %s values before them exactly",
                        ort_dtype_name(values->dtype), ort_dtype_name(before));
    ORTHANT_TRY(status);
    if (values->states || stream->states.size) {
        ort_buffer_fill(&stream->states, ORTHANT_PRESENT, stream->count - stream->states.size);
        if (values->states) ort_buffer_add(&stream->states, values->states, values->count);
        else ort_buffer_fill(&stream->states, ORTHANT_PRESENT, values->count);
    }
    stream->count += values->count;
    return ort_buffer_status(&stream->states, err);
}

enum { BLOCK = 1024 };

static ort_status stage_missing(ort_stream_writer *stream, size_t count, ort_state state, ort_error *err) {
    static const uint8_t zeros[BLOCK];
    uint8_t states[BLOCK];
    if (count) memset(states, (int)state, sizeof states);
    for (size_t done = 0; done < count; done += BLOCK)
        ORTHANT_TRY(stage(
            stream, &(ort_values){ORTHANT_DTYPE_NULL, ORTHANT_MIN(count - done, (size_t)BLOCK), zeros, states}, err));
    return ORTHANT_OK;
}

static bool bit_at(const uint8_t *bits, size_t i) { return bits[i / 8] >> i % 8 & 1; }

/* Bools, strings and nulls lie otherwise in Arrow than they are staged. */
static ort_status stage_block(ort_column_writer *writer, ort_dtype dtype, const ort_field_data *data, size_t first,
                              size_t count, ort_error *err) {
    ort_scalar block[BLOCK];
    uint8_t states[BLOCK], *bytes = (uint8_t *)block;
    size_t size = ort_dtype_size(dtype);
    if (dtype == ORTHANT_DTYPE_BOOL) {
        for (size_t i = 0; i < count; i++) bytes[i] = bit_at(data->values, first + i);
    } else if (dtype == ORTHANT_DTYPE_STRING) {
        const int64_t *offsets = (const int64_t *)data->values + first;
        for (size_t i = 0; i < count; i++)
            if (!ort_strings_intern(&writer->strings, data->text + offsets[i], (size_t)(offsets[i + 1] - offsets[i]),
                                    &block[i].s))
                return ort_no_memory(err);
    } else {
        memcpy(block, (const uint8_t *)data->values + first * size, count * size);
    }
    for (size_t i = 0; data->validity && i < count; i++)
        if ((states[i] = bit_at(data->validity, first + i) ? ORTHANT_PRESENT : ORTHANT_NULL))
            memset(bytes + i * size, 0, size);
    return stage(&writer->streams[writer->column.depth],
                 &(ort_values){dtype, count, block, data->validity ? states : NULL}, err);
}

static ort_status stage_lengths(ort_stream_writer *stream, const int64_t *offsets, size_t count, ort_error *err) {
    int32_t lengths[BLOCK];
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t now = ORTHANT_MIN(count - done, (size_t)BLOCK);
        /* A list too long for this fails when its values are staged. */
        for (size_t i = 0; i < now; i++) lengths[i] = (int32_t)(offsets[done + i + 1] - offsets[done + i]);
        ORTHANT_TRY(stage(stream, &(ort_values){ORTHANT_DTYPE_INT32, now, lengths, NULL}, err));
    }
    return ORTHANT_OK;
}

ort_status ort_column_writer_add(ort_column_writer *writer, size_t position, const ort_field *field,
                                 const ort_field_data *data, size_t first, size_t count, ort_error *err) {
    ORTHANT_TRY(stage_missing(writer->streams, position - writer->rows, ORTHANT_ABSENT, err));
    writer->rows = position + count;
    for (unsigned level = 0; level < field->depth; level++) {
        const int64_t *offsets = data->offsets[level] + first;
        ORTHANT_TRY(stage_lengths(&writer->streams[level], offsets, count, err));
        first = (size_t)offsets[0];
        count = (size_t)offsets[count] - first;
    }
    if (field->dtype == ORTHANT_DTYPE_NULL)
        return stage_missing(&writer->streams[field->depth], count, ORTHANT_NULL, err);
    for (size_t done = 0; done < count; done += BLOCK)
        ORTHANT_TRY(
            stage_block(writer, field->dtype, data, first + done, ORTHANT_MIN(count - done, (size_t)BLOCK), err));
    return ORTHANT_OK;
}

ort_status ort_column_writer_end_leaf(ort_column_writer *writer, uint64_t code, size_t rows, ort_codec *codec,
                                      ort_error *err) {
    if (!writer->rows) return ORTHANT_OK;
    ORTHANT_TRY(stage_missing(writer->streams, rows - writer->rows, ORTHANT_ABSENT, err));
    for (unsigned level = 0; level <= writer->column.depth; level++) {
        ort_stream_writer *stream = &writer->streams[level];
        ort_values values = staged_values(stream);
        pending_chunk chunk = {code, {ort_abstract_of(&values), {.offset = stream->stripe.size}}};
        ORTHANT_TRY(ort_chunk_encode(codec, &values, &stream->stripe, err));
        writer->has_long_ints |= ort_has_long_ints(values.dtype, &chunk.entry.abstract);
        ort_ref *ref = &chunk.entry.ref;
        chunk.entry.abstract.rows = rows;
        chunk.entry.abstract.bytes = ref->size = stream->stripe.size - ref->offset;
        ref->checksum = codec->kernels->checksum(stream->stripe.bytes + ref->offset, ref->size);
        writer->column.streams[level].digest += ort_chunk_digest(code, ref);
        ort_buffer_add(&stream->pending, &chunk, sizeof chunk);
        ORTHANT_TRY(ort_buffer_status(&stream->pending, err));
        stream->count = stream->staged.size = stream->states.size = 0;
        stream->dtype = ORTHANT_DTYPE_NULL;
    }
    writer->rows = 0;
    ort_strings_clear(&writer->strings);
    return ORTHANT_OK;
}

static pending_chunk *last_pending(const ort_stream_writer *stream) {
    return stream->pending.size ? (pending_chunk *)(stream->pending.bytes + stream->pending.size) - 1 : NULL;
}

ort_status ort_column_writer_patch_leaf(ort_column_writer *writer, const ort_layout *layout, ort_object_writer *objects,
                                        ort_codec *codec, ort_hashset *stored, uint64_t *bytes_written,
                                        ort_error *err) {
    uint64_t leaf_rows = layout->leaf_shape[0], rows = layout->extent[0] % leaf_rows;
    if (!rows || layout->extent[0] / leaf_rows != writer->first_leaf) return ORTHANT_OK;
    for (ort_stream_writer *stream = writer->streams; stream <= writer->streams + writer->column.depth; stream++) {
        pending_chunk *chunk = last_pending(stream);
        if (!chunk || !stream->earlier_leaf.ref.size) continue;
        ort_ref whole = chunk->entry.ref;
        uint64_t hash = ort_hash_mix(whole.checksum, stream->earlier_leaf.ref.checksum);
        const pending_chunk *twin = (const pending_chunk *)ort_hashset_next(stored, hash, &(size_t){0});
        if (twin) {
            chunk->entry.ref = twin->entry.ref;
            chunk->entry.abstract.bytes = twin->entry.abstract.bytes;
            chunk->is_stored = true;
        } else {
            ort_growing_chunk growing = {{stream->stripe.bytes + whole.offset, whole.size},
                                         &stream->earlier_leaf,
                                         .runs = 1,
                                         .step = 1,
                                         .layout = layout};
            ORTHANT_TRY(ort_chunk_store_growing(objects, codec, &growing, &chunk->entry, &chunk->is_stored, err));
            if (!chunk->is_stored) continue;
            if (!ort_hashset_add(stored, hash, (uintptr_t)chunk)) return ort_no_memory(err);
            *bytes_written += chunk->entry.ref.size;
        }
        stream->stripe.size = whole.offset;
    }
    return ORTHANT_OK;
}

ort_status ort_column_writer_end_pack(ort_column_writer *writer, uint64_t pack, ort_object_writer *objects,
                                      ort_error *err) {
    for (ort_stream_writer *stream = writer->streams; stream <= writer->streams + writer->column.depth; stream++) {
        pending_chunk *chunks = (pending_chunk *)stream->pending.bytes;
        for (size_t i = 0; i < stream->pending.size / sizeof *chunks; i++) {
            if (!chunks[i].is_stored) {
                chunks[i].entry.ref.object = pack;
                chunks[i].entry.ref.offset += stream->stripe_offset;
            }
            ORTHANT_TRY(ort_index_add(&stream->index, objects, 0, chunks[i].code, &chunks[i].entry, err));
        }
        /* Freed, not emptied: another file's columns may need the memory next. */
        ort_buffer_free(&stream->pending);
        ort_buffer_free(&stream->stripe);
    }
    return ORTHANT_OK;
}

ort_status ort_column_writer_finish(ort_column_writer *writer, const ort_layout *layout, const ort_layout *earlier,
                                    ort_object_writer *objects, ort_error *err) {
    if (writer->has_long_ints && ort_dtype_read_as(writer->column.dtype) == ORTHANT_FLOAT)
        return ort_fail(
            err, ORTHANT_BAD_DATA,
            "column '%s' has floats, and ints beyond 2^53 that floats do not hold exactly; leave it out with --columns",
            writer->column.name);
    for (unsigned level = 0; level <= writer->column.depth; level++) {
        ort_stream_writer *stream = &writer->streams[level];
        ort_entry *root = &writer->column.streams[level].root;
        ORTHANT_TRY(stream->earlier_root
                        ? ort_index_finish_append(&stream->index, objects, layout, stream->earlier_root,
                                                  ort_index_height(earlier), root, err)
                        : ort_index_finish(&stream->index, objects, ort_index_height(layout), root, err));
    }
    return ORTHANT_OK;
}

static ort_status stage_stored(ort_column_writer *writer, unsigned level, ort_store *store, const ort_ref *ref,
                               uint64_t count, ort_codec *codec, ort_error *err) {
    ort_buffer bytes = {0};
    ort_chunk chunk = {0};
    ort_status status = ort_ref_load(store, ref, &bytes, err);
    if (status == ORTHANT_OK)
        status = ort_decode_stored(codec, store, ref, bytes.bytes, count, &writer->strings, &chunk, err);
    /* A chunk with no value in it has no type either, and must not clash with strings. */
    if (status == ORTHANT_OK && chunk.values.dtype == ORTHANT_DTYPE_INT32 && level == writer->column.depth) {
        ort_abstract abstract = ort_abstract_of(&chunk.values);
        if (!ort_abstract_known(&abstract)) chunk.values.dtype = ORTHANT_DTYPE_NULL;
    }
    if (status == ORTHANT_OK) status = stage(&writer->streams[level], &chunk.values, err);
    ort_chunk_free(&chunk);
    ort_buffer_free(&bytes);
    return status;
}

typedef struct superseding {
    ort_store *store;
    ort_stream *stream;
} superseding;

static ort_status supersede(void *context, uint64_t code, const ort_ref *chunk, ort_error *err) {
    const superseding *self = context;
    uint64_t digest;
    ORTHANT_TRY(ort_stored_digest(self->store, code, chunk, &digest, err));
    self->stream->digest -= digest;
    return ORTHANT_OK;
}

ort_status ort_column_writer_resume(ort_column_writer *writer, const ort_column *stored, const ort_layout *layout,
                                    uint64_t rows, ort_object_writer *objects, ort_codec *codec, ort_error *err) {
    uint64_t code = writer->first_leaf = rows / layout->leaf_shape[0], staged = rows % layout->leaf_shape[0];
    writer->has_long_ints = ort_has_long_ints(stored->dtype, &stored->streams[stored->depth].root.abstract);
    ort_box replaced = {{rows}, {layout->extent[0] - rows}, layout->extent[0] - rows};
    for (unsigned level = 0; level <= stored->depth; level++) {
        ort_stream_writer *stream = &writer->streams[level];
        const ort_entry *root = stream->earlier_root = &stored->streams[level].root, *last = &stream->earlier_leaf;
        ORTHANT_TRY(ort_index_resume(&stream->index, objects, root, ort_index_height(layout), code,
                                     &stream->earlier_leaf, err));
        superseding earlier = {objects->store, &writer->column.streams[level]};
        earlier.stream->digest = stored->streams[level].digest;
        ORTHANT_TRY(replaced.cells ? ort_visit_chunks(objects->store, layout, root, &replaced, supersede, &earlier, err)
                                   : supersede(&earlier, code, &last->ref, err));
        if (!last->ref.size || !staged) continue;
        ORTHANT_TRY(stage_stored(writer, level, objects->store, &last->ref, level ? last->abstract.values : staged,
                                 codec, err));
        writer->rows = writer->streams[0].count;
    }
    return ORTHANT_OK;
}
