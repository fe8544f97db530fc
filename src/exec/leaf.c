#include "exec/leaf.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "exec/leaf/cells.h"

enum { WINDOW_BYTES = 64 << 10 };

void ort_leaf_init(ort_leaf *leaf, const ort_program *program, ort_trap *trap) {
    *leaf = (ort_leaf){program,
                       trap,
                       .visit = 1,
                       .codec = {ort_kernels_best()},
                       .strings = {&program->strings},
                       .joins = {program, &leaf->strings, trap}};
    leaf->streams = ort_trap_memory(trap, calloc(program->stream_count + 1, sizeof *leaf->streams));
}

void ort_leaf_free(ort_leaf *leaf) {
    for (size_t i = 0; leaf->streams && i < leaf->program->stream_count; i++) {
        ort_chunk_free(&leaf->streams[i].chunk);
        ort_buffer_free(&leaf->streams[i].derived);
        ort_buffer_free(&leaf->streams[i].states);
        ort_buffer_free(&leaf->streams[i].bytes);
    }
    free(leaf->streams);
    ort_joins_free(&leaf->joins);
    ort_codec_free(&leaf->codec);
    ort_strings_free(&leaf->strings);
}

void ort_leaf_enter(ort_leaf *leaf, const ort_run *run, size_t index) {
    leaf->run = run;
    leaf->index = index;
    leaf->visit++;
    leaf->was_read = false;
    /* Joined variables are cached from leaf to leaf, with their strings. */
    if (leaf->strings.set.count && !leaf->joins.readers.size) ort_strings_clear(&leaf->strings);
}

size_t ort_leaf_position(ort_leaf *leaf, size_t stream, size_t row) {
    int parent = leaf->program->streams[stream].parent;
    return parent < 0
               ? row
               : (size_t)ort_leaf_get(leaf, (size_t)parent)->offsets[ort_leaf_position(leaf, (size_t)parent, row)];
}

/* How many leaves from here on will need the stream: a streak tends to be as long as the one before. */
static size_t likely_needed(const ort_leaf_stream *stream) {
    if (stream->streak <= stream->last_streak) return stream->last_streak - stream->streak + 1;
    return stream->streak > 2 ? 2 * stream->streak : 1;
}

/* It reads ahead, so that small chunks share a request. */
static const uint8_t *fetch(ort_leaf *leaf, ort_store *store, ort_leaf_stream *stream, const ort_entry *entry) {
    const ort_ref *ref = &entry->ref;
    ort_ref *window = &stream->window;
    if (ref->object != window->object || ref->offset < window->offset ||
        ref->offset + ref->size > window->offset + window->size) {
        *window = *ref;
        size_t reach = ORTHANT_MIN(likely_needed(stream), leaf->run->count - leaf->index);
        if (ort_store_takes_hints(store)) reach = 1; /* it has what is needed, and would have to fetch the rest */
        for (size_t ahead = 1; ahead < reach; ahead++) {
            const ort_ref *next = &entry[ahead].ref;
            if (!next->size) continue;
            if (next->object != ref->object || next->offset != window->offset + window->size ||
                window->size + next->size > WINDOW_BYTES)
                break;
            window->size += next->size;
        }
        ort_trap_check(leaf->trap, ort_ref_fetch(store, window, &stream->bytes, leaf->trap->err));
    }
    const uint8_t *bytes = stream->bytes.bytes + (ref->offset - window->offset);
    ort_trap_check(leaf->trap, ort_ref_verify(store, ref, bytes, leaf->trap->err));
    return bytes;
}

static void *filled(ort_leaf *leaf, ort_buffer *buffer, int byte, size_t size) {
    return memset(ort_trap_memory(leaf->trap, ort_buffer_reset(buffer, size)), byte, size);
}

static void *copied(ort_leaf *leaf, ort_buffer *buffer, const void *bytes, size_t size) {
    return memcpy(ort_trap_memory(leaf->trap, ort_buffer_reset(buffer, size)), bytes, size);
}

/* A column takes the widest type of its files, and a chunk keeps its own file's. */
static void read_as_floats(ort_leaf *leaf, ort_leaf_stream *stream) {
    ort_values *values = &stream->values;
    double *floats = filled(leaf, &stream->derived, 0, values->count * sizeof *floats);
    (void)ort_values_convert(values, ORTHANT_DTYPE_FLOAT64, floats); /* large ints round, as Python's do */
    uint8_t *states = values->states ? filled(leaf, &stream->states, ORTHANT_PRESENT, values->count) : NULL;
    for (size_t i = 0; states && i < values->count; i++) {
        if (values->states[i] == ORTHANT_NULL || (values->states[i] && leaf->program->space.is_grid)) floats[i] = NAN;
        else states[i] = values->states[i];
    }
    *values = (ort_values){ORTHANT_DTYPE_FLOAT64, values->count, floats, states};
}

static void mark_oversize(ort_leaf *leaf, ort_leaf_stream *stream) {
    ort_values *values = &stream->values;
    uint8_t *states = filled(leaf, &stream->states, ORTHANT_PRESENT, values->count);
    for (size_t i = 0; i < values->count; i++)
        states[i] = ((const int64_t *)values->data)[i] < 0 ? ORTHANT_OVERSIZE
                    : values->states                       ? values->states[i]
                                                           : ORTHANT_PRESENT;
    values->states = states;
}

/* False if the chunk cannot be of this stream. */
static bool adapt(ort_leaf *leaf, const ort_program_stream *planned, ort_leaf_stream *stream) {
    ort_values *values = &stream->values;
    ort_type stored = ort_dtype_read_as(values->dtype);
    if (ort_stream_holds_lengths(planned)) {
        int32_t *offsets =
            ort_trap_memory(leaf->trap, ort_buffer_reset(&stream->derived, (values->count + 1) * sizeof *offsets));
        stream->offsets = offsets;
        return values->dtype == ORTHANT_DTYPE_INT32 &&
               leaf->codec.kernels->length_offsets(values->count, values->data, offsets) <= ORTHANT_MAX_CHUNK_VALUES;
    }
    if (planned->type == ORTHANT_STR) {
        if (stored != ORTHANT_STR)
            *values = (ort_values){ORTHANT_DTYPE_STRING, values->count,
                                   filled(leaf, &stream->derived, 0, values->count * sizeof(void *)), values->states};
        return stored == ORTHANT_STR || values->states || !values->count;
    }
    if (planned->type == ORTHANT_FLOAT && stored != ORTHANT_STR && (stored != ORTHANT_FLOAT || values->states))
        read_as_floats(leaf, stream);
    if (values->dtype == ORTHANT_DTYPE_UINT64) mark_oversize(leaf, stream);
    return planned->type == ORTHANT_BOOL ? ort_holds_bools(values) : ort_dtype_read_as(values->dtype) == planned->type;
}

static void load_stored(ort_leaf *leaf, size_t number) {
    const ort_program_stream *planned = &leaf->program->streams[number];
    ort_leaf_stream *stream = &leaf->streams[number];
    const ort_entry *entry = &leaf->run->pages[number].children[leaf->index];
    size_t count = ort_leaf_position(leaf, number, leaf->run->boxes[leaf->index].cells);
    leaf->was_read |= entry->ref.size != 0;
    /* Only a grid shares chunks. A table's is read as the leaf's own, and must then fit it. */
    if (entry->shared_levels && leaf->program->space.is_grid) {
        ort_values shared = ort_join_shared_leaf(&leaf->joins, planned, entry, &leaf->run->boxes[leaf->index]);
        stream->values = (ort_values){
            shared.dtype, count, copied(leaf, &stream->chunk.data, shared.data, count * ort_dtype_size(shared.dtype)),
            shared.states ? copied(leaf, &stream->chunk.states, shared.states, count) : NULL};
    } else if (entry->ref.size) {
        ort_trap_check(leaf->trap, ort_decode_stored(&leaf->codec, planned->store, &entry->ref,
                                                     fetch(leaf, planned->store, stream, entry), count, &leaf->strings,
                                                     &stream->chunk, leaf->trap->err));
        stream->values = stream->chunk.values;
    } else {
        stream->values =
            (ort_values){ORTHANT_DTYPE_INT32, count, filled(leaf, &stream->chunk.data, 0, count * sizeof(int32_t)),
                         filled(leaf, &stream->chunk.states, ORTHANT_ABSENT, count)};
    }
    if (!adapt(leaf, planned, stream))
        ort_trap_raise(leaf->trap, ort_ref_damaged(planned->store, &entry->ref, "the chunk does not fit its column",
                                                   leaf->trap->err));
}

static void compute_cells(ort_leaf *leaf, const ort_program_stream *planned, ort_leaf_stream *stream) {
    static const ort_dtype dtypes[] = {ORTHANT_DTYPE_BOOL, ORTHANT_DTYPE_INT64, ORTHANT_DTYPE_FLOAT64,
                                       ORTHANT_DTYPE_STRING};
    const ort_layout *layout = &leaf->program->space.layout;
    const ort_box *box = &leaf->run->boxes[leaf->index];
    leaf->was_read |= planned->source == ORTHANT_FROM_INDICES;
    if (planned->source == ORTHANT_FROM_POSITION) stream->base = (int64_t)ort_cell_position(layout, box, 0);
    if (ort_same_cells(layout, planned, &stream->box, box)) return;
    void *out =
        ort_trap_memory(leaf->trap, ort_buffer_reset(&stream->derived, box->cells * ort_type_size(planned->type)));
    if (planned->source == ORTHANT_FROM_AXIS) ort_spread_axis(layout, planned, box, out);
    else if (planned->source == ORTHANT_FROM_POSITION) ort_spread_positions(layout, box, out);
    else ort_join_box(&leaf->joins, planned, box, out);
    stream->values = (ort_values){dtypes[planned->type], box->cells, out};
    stream->box = *box;
}

void ort_leaf_load(ort_leaf *leaf, size_t number) {
    ort_leaf_stream *stream = &leaf->streams[number];
    if (stream->visit + 1 != leaf->visit) {
        stream->last_streak = stream->streak;
        stream->streak = 0;
    }
    stream->streak++;
    stream->visit = leaf->visit;
    if (leaf->program->streams[number].source == ORTHANT_FROM_TREE) load_stored(leaf, number);
    else compute_cells(leaf, &leaf->program->streams[number], stream);
}
