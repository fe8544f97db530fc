#include "dataset/chunk_patch.h"

#include <string.h>

#include "base/limits.h"
#include "dataset/column.h"

/* A base may have this many times the values of its leaf, so that a few damaged bytes cannot ask for much memory. */
enum { MOST_SHRINKAGE = 2 };

/* Where values are decoded and joined. */
typedef struct patching {
    ort_codec *codec;
    ort_store *store;
    ort_strings *pool;
    uint64_t most, largest; /* of the counts of values on the way: the limit, and the largest so far */
    ort_chunk base, added, joined;
    ort_buffer bytes, converted;
} patching;

static void free_patching(patching *self) {
    ort_chunk_free(&self->base);
    ort_chunk_free(&self->added);
    ort_chunk_free(&self->joined);
    ort_buffer_free(&self->bytes);
    ort_buffer_free(&self->converted);
}

static void swap_chunks(ort_chunk *a, ort_chunk *b) {
    ort_chunk first = *a;
    *a = *b;
    *b = first;
}

static ort_status allocate(ort_chunk *chunk, ort_dtype dtype, size_t count, bool has_states, ort_error *err) {
    chunk->values = (ort_values){dtype, count, ort_aligned_room(&chunk->data, count * ort_dtype_size(dtype)),
                                 has_states ? ort_buffer_reset(&chunk->states, count) : NULL};
    return chunk->data.failed || chunk->states.failed ? ort_no_memory(err) : ORTHANT_OK;
}

static void copy_values(ort_chunk *to, size_t at, const ort_values *from, size_t first, size_t count) {
    size_t size = ort_dtype_size(from->dtype);
    memcpy((uint8_t *)to->values.data + at * size, (const uint8_t *)from->data + first * size, count * size);
    if (!to->values.states) return;
    if (from->states) memcpy(to->states.bytes + at, from->states + first, count);
    else memset(to->states.bytes + at, ORTHANT_PRESENT, count);
}

static ort_status misfit(const patching *self, const ort_ref *ref, ort_error *err) {
    return ort_ref_damaged(self->store, ref, "the patch does not fit its chunk", err);
}

static ort_status decode(patching *self, const ort_ref *ref, ort_cursor bytes, ort_chunk *out, ort_error *err) {
    uint64_t count = ort_chunk_count(bytes);
    if (bytes.failed || count > self->most) return misfit(self, ref, err);
    self->largest = ORTHANT_MAX(self->largest, count);
    return ort_decode_whole(self->codec, self->store, ref, bytes, count, self->pool, out, err);
}

/* The added values may have been encoded in a narrower type than the leaf's. */
static ort_status widen_added(patching *self, const ort_ref *ref, ort_error *err) {
    ort_values *added = &self->added.values;
    ort_dtype dtype = self->base.values.dtype;
    if (added->dtype == dtype) return ORTHANT_OK;
    if (ort_dtype_read_as(added->dtype) != ORTHANT_INT || ort_dtype_read_as(dtype) != ORTHANT_INT)
        return misfit(self, ref, err);
    void *wider = ort_buffer_reset(&self->converted, added->count * ort_dtype_size(dtype));
    if (!wider) return ort_no_memory(err);
    if (!ort_values_convert(added, dtype, wider)) return misfit(self, ref, err);
    *added = (ort_values){dtype, added->count, wider, added->states};
    return ORTHANT_OK;
}

static ort_status apply(patching *self, const ort_ref *ref, ort_cursor body, ort_error *err) {
    ort_cursor_u64(&body);
    uint64_t runs = ort_cursor_varint(&body), kept = ort_cursor_varint(&body);
    ORTHANT_TRY(decode(self, ref, body, &self->added, err));
    ORTHANT_TRY(widen_added(self, ref, err));
    const ort_values *base = &self->base.values, *added = &self->added.values;
    if (!runs || runs > base->count || base->count % runs || added->count % runs || kept > base->count / runs ||
        kept * runs + added->count > self->most)
        return misfit(self, ref, err);
    size_t more = added->count / runs;
    ORTHANT_TRY(allocate(&self->joined, base->dtype, (kept + more) * runs, base->states || added->states, err));
    for (size_t run = 0; run < runs; run++) {
        copy_values(&self->joined, run * (kept + more), base, run * (base->count / runs), kept);
        copy_values(&self->joined, run * (kept + more) + kept, added, run * more, more);
    }
    self->largest = ORTHANT_MAX(self->largest, self->joined.values.count);
    swap_chunks(&self->base, &self->joined);
    return ORTHANT_OK;
}

/* Leaves what the patch applies to in `self->base`. */
static ort_status decode_bases(patching *self, const ort_patch *patch, ort_error *err) {
    for (unsigned i = 0; i < patch->base_count; i++) {
        ort_cursor body;
        ORTHANT_TRY(ort_patch_load_base(self->store, patch, i, &self->bytes, &body, err));
        ORTHANT_TRY(i ? apply(self, &patch->bases[i], body, err) : decode(self, patch->bases, body, &self->base, err));
    }
    return ORTHANT_OK;
}

ort_status ort_chunk_decode_patch(ort_codec *codec, ort_store *store, const ort_ref *ref, ort_cursor bytes,
                                  uint64_t count, ort_strings *pool, ort_chunk *out, ort_error *err) {
    ort_patch patch;
    ORTHANT_TRY(ort_patch_parse(store, ref, bytes, &patch, err));
    patching self = {codec, store, pool, ORTHANT_MIN(MOST_SHRINKAGE * count, (uint64_t)ORTHANT_MAX_CHUNK_VALUES)};
    ort_status status = decode_bases(&self, &patch, err);
    if (status == ORTHANT_OK) status = apply(&self, ref, patch.body, err);
    if (status == ORTHANT_OK && self.base.values.count != count) status = misfit(&self, ref, err);
    if (status == ORTHANT_OK) swap_chunks(out, &self.base);
    free_patching(&self);
    return status;
}

ort_status ort_stored_digest(ort_store *store, uint64_t code, const ort_ref *chunk, uint64_t *out, ort_error *err) {
    ort_ref whole = *chunk;
    if (ort_may_be_patch(chunk)) {
        ort_buffer bytes = {0};
        ort_patch patch = {0};
        ort_status status = ort_patch_load(store, chunk, &bytes, &patch, err);
        if (status == ORTHANT_OK && patch.number) whole.checksum = ort_cursor_u64(&patch.body);
        ort_buffer_free(&bytes);
        ORTHANT_TRY(status);
    }
    *out = ort_chunk_digest(code, &whole);
    return ORTHANT_OK;
}

static unsigned state_at(const ort_values *values, size_t i) {
    return values->states ? values->states[i] : ORTHANT_PRESENT;
}

/* How many values at the start of every run are the same in both, bit for bit. An append may have changed some: the
 * last step of a reduction, or lossy values. */
static size_t count_kept(const ort_values *before, const ort_values *after, size_t runs) {
    size_t size = ort_dtype_size(after->dtype), kept = ORTHANT_MIN(before->count, after->count) / runs;
    for (size_t run = 0; run < runs; run++) {
        size_t from = run * (before->count / runs), to = run * (after->count / runs), same = 0;
        for (; same < kept; same++, from++, to++)
            if (state_at(before, from) != state_at(after, to) ||
                memcmp((const uint8_t *)before->data + from * size, (const uint8_t *)after->data + to * size, size) !=
                    0)
                break;
        kept = same;
    }
    return kept;
}

/* Leaves `out` empty if the type has changed, or the leaf has shrunk too much. */
static ort_status encode_patch(patching *self, const ort_growing_chunk *chunk, const ort_patch *patch,
                               const ort_ref *whole, ort_buffer *out, ort_error *err) {
    ORTHANT_TRY(decode_bases(self, patch, err));
    ORTHANT_TRY(decode(self, whole, chunk->whole, &self->joined, err));
    const ort_values *before = &self->base.values, *after = &self->joined.values;
    if (before->dtype != after->dtype || !before->count || before->count % chunk->runs ||
        self->largest > MOST_SHRINKAGE * after->count)
        return ORTHANT_OK;
    size_t kept = count_kept(before, after, chunk->runs) / chunk->step * chunk->step;
    size_t more = after->count / chunk->runs - kept;
    ORTHANT_TRY(allocate(&self->added, after->dtype, more * chunk->runs, after->states, err));
    for (size_t run = 0; run < chunk->runs; run++)
        copy_values(&self->added, run * more, after, run * (kept + more) + kept, more);
    ort_patch_start(patch, out);
    ort_buffer_add_u64(out, whole->checksum);
    ort_buffer_add_varint(out, chunk->runs);
    ort_buffer_add_varint(out, kept);
    if (!chunk->hints || !more) return ort_chunk_encode(self->codec, &self->added.values, out, err);
    ort_cell_hints hints = *chunk->hints;
    if (hints.row_length > more) hints.row_length = more;
    if (hints.slice_length > more) hints.slice_length = 0;
    return ort_chunk_encode_cells(self->codec, &self->added.values, &hints, out, err);
}

/* Whole copies shorten the chain of patches, which matters while the partial leaves are all the data. Once those are
 * half full they will soon be stored whole anyway. */
static bool takes_copies(const ort_layout *layout) {
    return 2 * layout->extent[layout->growing] <= layout->leaf_shape[layout->growing];
}

static ort_status store_in_index(patching *self, ort_object_writer *objects, const ort_growing_chunk *chunk,
                                 ort_buffer *bytes, ort_entry *entry, ort_error *err) {
    ort_patch patch = {0};
    if (ort_may_be_patch(&chunk->earlier->ref))
        ORTHANT_TRY(ort_patch_plan(self->store, &chunk->earlier->ref,
                                   takes_copies(chunk->layout) ? chunk->whole.left : 0, &patch, err));
    if (patch.number) ORTHANT_TRY(encode_patch(self, chunk, &patch, &entry->ref, bytes, err));
    if (bytes->size && ort_patch_pays(bytes->size, chunk->whole.left)) {
        entry->abstract.bytes = bytes->size;
        for (unsigned i = 0; i < patch.base_count; i++) entry->abstract.bytes += patch.bases[i].size;
    } else {
        bytes->size = 0;
        ort_buffer_add(bytes, chunk->whole.at, chunk->whole.left);
    }
    return ort_write_index(objects, bytes, &entry->ref, err);
}

ort_status ort_chunk_store_growing(ort_object_writer *objects, ort_codec *codec, const ort_growing_chunk *chunk,
                                   ort_entry *entry, bool *is_stored, ort_error *err) {
    enum { LEAST_PATCH_BYTES = 48 };
    const ort_entry *earlier = chunk->earlier;
    *is_stored = earlier->ref.size && !earlier->shared_levels && !entry->shared_levels &&
                 ort_patch_pays(LEAST_PATCH_BYTES, chunk->whole.left) &&
                 !ort_is_copy_due(earlier->abstract.rows, entry->abstract.rows, 1);
    if (!*is_stored) return ORTHANT_OK;
    ort_strings pool = {0};
    ort_buffer bytes = {0};
    patching self = {codec, objects->store, &pool, ORTHANT_MAX_CHUNK_VALUES};
    ort_status status = store_in_index(&self, objects, chunk, &bytes, entry, err);
    free_patching(&self);
    ort_buffer_free(&bytes);
    ort_strings_free(&pool);
    return status;
}
