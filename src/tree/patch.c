#include "tree/patch.h"

#include <stdatomic.h>
#include <zstd.h>

static unsigned bit_length(uint64_t number) { return 64 - (unsigned)__builtin_clzll(number); }

ort_status ort_patch_parse(const ort_store *store, const ort_ref *ref, ort_cursor bytes, ort_patch *out,
                           ort_error *err) {
    out->number = out->base_count = 0;
    out->body = bytes;
    if (!ort_is_patch(bytes)) return ORTHANT_OK;
    ort_cursor_take(&out->body, 2);
    out->number = ort_cursor_varint(&out->body);
    bool is_sound = out->number && ort_may_be_patch(ref);
    for (uint64_t bits = out->number; bits; bits &= bits - 1) {
        out->bases[out->base_count] = ort_ref_read(&out->body, NULL);
        is_sound &= ort_may_be_patch(&out->bases[out->base_count++]);
    }
    return is_sound && !out->body.failed ? ORTHANT_OK : ort_ref_damaged(store, ref, "not a patch", err);
}

ort_status ort_patch_load(ort_store *store, const ort_ref *ref, ort_buffer *bytes, ort_patch *out, ort_error *err) {
    ORTHANT_TRY(ort_ref_load(store, ref, bytes, err));
    return ort_patch_parse(store, ref, ort_cursor_over(bytes), out, err);
}

ort_status ort_patch_load_base(ort_store *store, const ort_patch *patch, unsigned i, ort_buffer *bytes,
                               ort_cursor *body, ort_error *err) {
    ort_patch base;
    if (!i) ort_prefetch(store, patch->bases, patch->base_count);
    ORTHANT_TRY(ort_patch_load(store, &patch->bases[i], bytes, &base, err));
    *body = base.body;
    return base.base_count == i ? ORTHANT_OK : ort_ref_damaged(store, &patch->bases[i], "not a patch's base", err);
}

void ort_prefetch_with_bases(ort_store *store, const ort_ref *refs, size_t count) {
    if (!ort_store_takes_hints(store)) return;
    ort_prefetch(store, refs, count);
    ort_buffer bytes = {0}, bases = {0};
    ort_patch patch;
    ort_error ignored; /* the reader will meet the same failure */
    for (const ort_ref *ref = refs; ref < refs + count; ref++) {
        if (!ort_may_be_patch(ref)) continue;
        if (ort_patch_load(store, ref, &bytes, &patch, &ignored) != ORTHANT_OK) break;
        store->bytes_read -= ref->size; /* the reader will count it */
        if (patch.base_count) ort_buffer_add(&bases, patch.bases, patch.base_count * sizeof *patch.bases);
    }
    if (bases.size) ort_prefetch(store, (const ort_ref *)bases.bytes, bases.size / sizeof(ort_ref));
    ort_buffer_free(&bytes);
    ort_buffer_free(&bases);
}

/* A byte is written again in about half as many patches as their numbers have bits. So the more there are, the more
 * growth a whole copy waits for, and together they write each byte about five times, however small the appends. */
bool ort_is_copy_due(uint64_t copy_size, uint64_t size, uint64_t number) {
    enum { FIRST_COPIES = 10 }; /* of equal appends, these are all whole */
    return size > copy_size && size * (bit_length(number) + 1) <= 2 * FIRST_COPIES * (size - copy_size);
}

ort_status ort_patch_plan(ort_store *store, const ort_ref *earlier, uint64_t size, ort_patch *out, ort_error *err) {
    ort_buffer bytes = {0};
    ort_status status = ort_patch_load(store, earlier, &bytes, out, err);
    ort_buffer_free(&bytes);
    ORTHANT_TRY(status);
    out->body = (ort_cursor){0};
    if (++out->number) out->bases[out->base_count] = *earlier;
    if (out->number && ort_is_copy_due(out->bases->size, size, out->number)) out->number = 0;
    out->base_count = (unsigned)__builtin_popcountll(out->number);
    return ORTHANT_OK;
}

void ort_patch_start(const ort_patch *patch, ort_buffer *out) {
    ort_buffer_add(out, (uint8_t[]){0xff, 0}, 2);
    ort_buffer_add_varint(out, patch->number);
    for (unsigned i = 0; i < patch->base_count; i++) ort_ref_write(&patch->bases[i], NULL, out);
}

/* Making a context of zstd takes longer than applying a small patch does, so one of each kind is kept. */
static ZSTD_DCtx *_Atomic spare_decompressor;
static ZSTD_CCtx *_Atomic spare_compressor;

/* Decompresses `frame`, a zstd frame with `bytes` as its prefix, and replaces `bytes` with the result. */
static ort_status apply_frame(const ort_store *store, const ort_ref *ref, ort_cursor frame, ort_buffer *bytes,
                              ort_error *err) {
    enum { BEST_RATIO = ZSTD_BLOCKSIZE_MAX / 4 };
    uint64_t size = ZSTD_getFrameContentSize(frame.at, frame.left);
    if (size / BEST_RATIO > frame.left) return ort_ref_damaged(store, ref, "not a patch", err);
    ort_buffer next = {0};
    ZSTD_DCtx *zstd = atomic_exchange(&spare_decompressor, NULL);
    if (!zstd) zstd = ZSTD_createDCtx();
    bool has_memory =
        zstd && ort_buffer_reset(&next, size) && !ZSTD_isError(ZSTD_DCtx_refPrefix(zstd, bytes->bytes, bytes->size));
    bool is_sound = has_memory && ZSTD_decompressDCtx(zstd, next.bytes, size, frame.at, frame.left) == size;
    ZSTD_freeDCtx(is_sound ? atomic_exchange(&spare_decompressor, zstd) : zstd);
    ort_buffer_free(bytes);
    *bytes = next;
    return is_sound ? ORTHANT_OK : has_memory ? ort_ref_damaged(store, ref, "not a patch", err) : ort_no_memory(err);
}

/* Rebuilds in `out` the earlier version that the patch applies to. */
static ort_status load_bases(ort_store *store, const ort_patch *patch, ort_buffer *out, ort_error *err) {
    ort_buffer bytes = {0};
    ort_cursor body;
    ort_status status = ort_patch_load_base(store, patch, 0, out, &body, err);
    for (unsigned i = 1; i < patch->base_count && status == ORTHANT_OK; i++) {
        status = ort_patch_load_base(store, patch, i, &bytes, &body, err);
        if (status == ORTHANT_OK) status = apply_frame(store, &patch->bases[i], body, out, err);
    }
    ort_buffer_free(&bytes);
    return status;
}

ort_status ort_patch_apply(ort_store *store, const ort_ref *ref, ort_buffer *bytes, ort_error *err) {
    ort_patch patch;
    ORTHANT_TRY(ort_patch_parse(store, ref, ort_cursor_over(bytes), &patch, err));
    if (!patch.number) return ORTHANT_OK;
    ort_buffer whole = {0};
    ort_status status = load_bases(store, &patch, &whole, err);
    if (status == ORTHANT_OK) status = apply_frame(store, ref, patch.body, &whole, err);
    ort_buffer_free(bytes);
    *bytes = whole;
    return status;
}

ort_status ort_load_patched(ort_store *store, const ort_ref *ref, ort_buffer *out, ort_error *err) {
    ORTHANT_TRY(ort_ref_load(store, ref, out, err));
    return ort_patch_apply(store, ref, out, err);
}

/* Without long-distance matching, zstd forgets the start of a large base. */
static ort_status add_frame(const ort_buffer *base, const ort_buffer *piece, ort_buffer *out, ort_error *err) {
    enum { LEAST_WINDOW_BITS = 10, MOST_WINDOW_BITS = 30, LARGE_WINDOW_BITS = 15 };
    int bits = (int)ORTHANT_MIN(bit_length((base->size + piece->size) | 1 << LEAST_WINDOW_BITS), MOST_WINDOW_BITS);
    size_t start = out->size, room = ZSTD_compressBound(piece->size), size = 0;
    if (!ort_buffer_extend(out, room)) return ort_no_memory(err);
    ZSTD_CCtx *zstd = atomic_exchange(&spare_compressor, NULL);
    if (!zstd) zstd = ZSTD_createCCtx();
    bool failed =
        !zstd || ZSTD_isError(ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, bits)) ||
        ZSTD_isError(ZSTD_CCtx_setParameter(zstd, ZSTD_c_enableLongDistanceMatching, bits >= LARGE_WINDOW_BITS)) ||
        ZSTD_isError(ZSTD_CCtx_refPrefix(zstd, base->bytes, base->size)) ||
        ZSTD_isError(size = ZSTD_compress2(zstd, out->bytes + start, room, piece->bytes, piece->size));
    ZSTD_freeCCtx(failed ? zstd : atomic_exchange(&spare_compressor, zstd));
    out->size = failed ? start : start + size;
    return failed ? ort_no_memory(err) : ORTHANT_OK;
}

static ort_status make_patch(ort_store *store, const ort_patch *patch, const ort_buffer *piece, ort_buffer *out,
                             ort_error *err) {
    ort_buffer base = {0};
    ort_patch_start(patch, out);
    ort_status status = load_bases(store, patch, &base, err);
    if (status == ORTHANT_OK) status = add_frame(&base, piece, out, err);
    ort_buffer_free(&base);
    return status;
}

ort_status ort_write_patched(ort_object_writer *writer, const ort_buffer *piece, const ort_ref *earlier, ort_ref *out,
                             ort_error *err) {
    enum { LEAST_PATCH_BYTES = 48 };
    ort_patch patch;
    ORTHANT_TRY(ort_buffer_status(piece, err));
    if (!ort_may_be_patch(earlier) || !ort_patch_pays(LEAST_PATCH_BYTES, piece->size))
        return ort_write_index(writer, piece, out, err);
    ORTHANT_TRY(ort_patch_plan(writer->store, earlier, piece->size, &patch, err));
    ort_buffer bytes = {0};
    ort_status status = patch.number ? make_patch(writer->store, &patch, piece, &bytes, err) : ORTHANT_OK;
    if (status == ORTHANT_OK)
        status =
            ort_write_index(writer, patch.number && ort_patch_pays(bytes.size, piece->size) ? &bytes : piece, out, err);
    ort_buffer_free(&bytes);
    return status;
}
