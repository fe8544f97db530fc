#include "dataset/column.h"

#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "dataset/chunk_patch.h"
#include "dataset/texts.h"

enum { HAS_LOSS = 0x80, MOST_LEAF_CELLS = 4 * ORTHANT_MAX_LEAF_ROWS /* a writer rounds the lengths */ };

static void write_facts(const ort_variable_facts *facts, ort_buffer *out) {
    ort_buffer_add_byte(out, facts->rank);
    for (unsigned d = 0; d < facts->rank; d++) ort_buffer_add_varint(out, facts->dimensions[d]);
    ort_buffer_add_byte(out, facts->file_dtype);
    ort_buffer_add_varint(out, facts->position);
    ort_buffer_add_byte(out, facts->role | (facts->loss.bound > 0 ? HAS_LOSS : 0));
    if (facts->loss.bound > 0) {
        ort_buffer_add(out, &facts->loss.bound, sizeof(double));
        ort_buffer_add(out, &facts->loss.allowance, sizeof(double));
        ort_buffer_add_text(out, facts->loss.transform);
    }
    if (facts->role != ORTHANT_TIME) return;
    ort_buffer_add_byte(out, facts->clock.calendar);
    ort_buffer_add_byte(out, facts->clock.months);
    ort_buffer_add(out, &facts->clock.seconds, sizeof(double));
    ort_buffer_add(out, &facts->clock.origin, sizeof(double));
}

static double read_double(ort_cursor *cursor) { return (ort_scalar){.i = (int64_t)ort_cursor_u64(cursor)}.f; }

static void read_loss(ort_cursor *cursor, ort_loss *loss) {
    loss->bound = read_double(cursor);
    loss->allowance = read_double(cursor);
    size_t size = ort_cursor_varint(cursor);
    const uint8_t *name = ort_cursor_take(cursor, size);
    cursor->failed |= size >= sizeof loss->transform || !isfinite(loss->bound) ||
                      !(loss->allowance > 0 && loss->allowance <= loss->bound);
    if (name && !cursor->failed) memcpy(loss->transform, name, size);
    cursor->failed |= !ort_is_utf8(loss->transform);
}

static void read_facts(ort_cursor *cursor, ort_variable_facts *facts) {
    facts->rank = ort_cursor_byte(cursor);
    cursor->failed |= facts->rank > ORTHANT_MAX_DIMENSIONS;
    for (unsigned d = 0; d < facts->rank && !cursor->failed; d++)
        facts->dimensions[d] = (uint16_t)ort_cursor_varint(cursor);
    facts->file_dtype = (ort_dtype)ort_cursor_byte(cursor);
    facts->position = (unsigned)ort_cursor_varint(cursor);
    unsigned role = ort_cursor_byte(cursor);
    facts->role = (ort_role)(role & ~HAS_LOSS);
    if (role & HAS_LOSS) read_loss(cursor, &facts->loss);
    if (facts->role == ORTHANT_TIME) {
        facts->clock.calendar = (ort_calendar)ort_cursor_byte(cursor);
        facts->clock.months = ort_cursor_byte(cursor);
        facts->clock.seconds = read_double(cursor);
        facts->clock.origin = read_double(cursor);
    }
    cursor->failed |= facts->file_dtype >= ORTHANT_DTYPE_COUNT || facts->role > ORTHANT_LONGITUDE ||
                      facts->clock.calendar >= ORTHANT_CALENDAR_COUNT;
}

void ort_column_write(const ort_column *column, bool of_grid, ort_buffer *out) {
    ort_buffer_add_text(out, column->name);
    ort_buffer_add_text(out, column->attributes);
    ort_buffer_add_byte(out, column->dtype);
    ort_buffer_add_byte(out, column->depth);
    for (unsigned level = 0; level <= column->depth; level++) {
        ort_entry_write(&column->streams[level].root, NULL, out);
        ort_buffer_add_u64(out, column->streams[level].digest);
    }
    if (!of_grid) return;
    write_facts(&column->facts, out);
    ort_layout_write(&column->layout, out);
}

bool ort_column_read(ort_cursor *cursor, bool of_grid, ort_arena *arena, ort_column *out) {
    out->name = ort_read_utf8(arena, cursor);
    out->attributes = ort_read_utf8(arena, cursor);
    out->dtype = (ort_dtype)ort_cursor_byte(cursor);
    out->depth = ort_cursor_byte(cursor);
    cursor->failed |= out->dtype >= ORTHANT_DTYPE_COUNT || out->depth > ORTHANT_MAX_LIST_DEPTH;
    out->streams = ort_arena_zeroed(arena, (out->depth + 1) * sizeof *out->streams);
    if (!out->name || !out->attributes || !out->streams) return false;
    for (unsigned level = 0; level <= out->depth; level++) {
        out->streams[level].root = ort_entry_read(cursor, NULL);
        out->streams[level].digest = ort_cursor_u64(cursor);
    }
    if (!of_grid) return true; /* the attributes of events are many, and no query needs them */
    cursor->failed |= *out->attributes && !ort_is_json_object(out->attributes);
    read_facts(cursor, &out->facts);
    out->facts.loss.error = out->streams->root.abstract.error;
    out->layout = ort_layout_read(cursor);
    cursor->failed |= out->depth || out->layout.dimensions != ORTHANT_MAX(out->facts.rank, 1) ||
                      ort_layout_box(&out->layout, 0, 0).cells > MOST_LEAF_CELLS ||
                      (!out->facts.rank && out->layout.extent[0] != 1);
    return true;
}

ort_type_text ort_column_type_text(ort_dtype dtype, unsigned depth) {
    ort_type_text out;
    snprintf(out.text, sizeof out.text, "%.*s%s%.*s", (int)depth * 5, "list<list<list<list<list<list<list<list<",
             ort_dtype_name(dtype), (int)depth, ">>>>>>>>");
    return out;
}

bool ort_holds_bools(const ort_values *chunk) {
    if (chunk->dtype != ORTHANT_DTYPE_INT32) return false;
    uint32_t bits = 0;
    for (size_t i = 0; i < chunk->count; i++) bits |= ((const uint32_t *)chunk->data)[i];
    return bits <= 1;
}

ort_status ort_decode_stored(ort_codec *codec, ort_store *store, const ort_ref *ref, const uint8_t *bytes,
                             uint64_t count, ort_strings *pool, ort_chunk *out, ort_error *err) {
    ort_cursor chunk = {bytes, ref->size, false};
    return ort_is_patch(chunk) ? ort_chunk_decode_patch(codec, store, ref, chunk, count, pool, out, err)
                               : ort_decode_whole(codec, store, ref, chunk, count, pool, out, err);
}

ort_status ort_decode_whole(ort_codec *codec, const ort_store *store, const ort_ref *ref, ort_cursor chunk,
                            uint64_t count, ort_strings *pool, ort_chunk *out, ort_error *err) {
    if (ort_chunk_count(chunk) != count) return ort_ref_damaged(store, ref, "the chunk does not fit its column", err);
    codec->complaint = err;
    ort_status status = ort_chunk_decode(codec, chunk, pool, out);
    codec->complaint = NULL;
    if (status == ORTHANT_CORRUPT) return ort_ref_damaged(store, ref, "not a chunk", err);
    return status == ORTHANT_NO_MEMORY ? ort_no_memory(err) : status;
}
