#include "dataset/head.h"

#include <inttypes.h>
#include <string.h>

#include "kernels/kernels.h"

static const char magic[8] = "ORTHANT";

static ort_status damaged(const ort_store *store, ort_error *err) {
    return ort_fail(err, ORTHANT_CORRUPT, "'%s/%s' is damaged, or is not Orthant's", store->location, ORTHANT_HEAD_KEY);
}

static void read_fields(ort_cursor *cursor, ort_head *head) {
    *head = (ort_head){ort_ref_read(cursor, NULL)};
    head->oldest_version = ort_cursor_varint(cursor);
    head->collections = ort_cursor_varint(cursor);
    head->swept_before = ort_cursor_varint(cursor);
    uint64_t count = ort_cursor_varint(cursor);
    cursor->failed |= count > ORTHANT_MOST_RETIREMENTS || !head->oldest_version;
    for (; !cursor->failed && head->retirement_count < count; head->retirement_count++) {
        head->retirements[head->retirement_count].first_version = ort_cursor_varint(cursor);
        head->retirements[head->retirement_count].time = ort_cursor_varint(cursor);
    }
    if (cursor->left) head->catalogue = ort_ref_read(cursor, NULL);
}

ort_status ort_head_load(ort_store *store, ort_buffer *stored, ort_head *out, ort_error *err) {
    ORTHANT_TRY(ort_store_get(store, ORTHANT_HEAD_KEY, stored, err));
    ort_cursor cursor = ort_cursor_over(stored);
    size_t covered = cursor.left - ORTHANT_MIN(cursor.left, sizeof(uint64_t));
    const uint8_t *start = ort_cursor_take(&cursor, covered);
    bool sound = ort_cursor_u64(&cursor) == ort_kernels_best()->checksum(start, covered);
    cursor = (ort_cursor){start, covered, cursor.failed || !sound};
    const uint8_t *mark = ort_cursor_take(&cursor, sizeof magic);
    if (!mark || memcmp(mark, magic, sizeof magic) != 0) return damaged(store, err);
    uint64_t format = ort_cursor_varint(&cursor);
    if (!format || format > ORTHANT_FORMAT_VERSION)
        return ort_fail(err, ORTHANT_CORRUPT,
                        "'%s' has format version %" PRIu64 ", and this Orthant reads up to version %d: upgrade Orthant",
                        store->location, format, ORTHANT_FORMAT_VERSION);
    read_fields(&cursor, out);
    out->format = (unsigned)format;
    return cursor.failed || cursor.left ? damaged(store, err) : ORTHANT_OK;
}

ort_status ort_head_swap(ort_store *store, const ort_buffer *stored, const ort_head *next, ort_error *err) {
    ort_buffer bytes = {0};
    ort_buffer_add(&bytes, magic, sizeof magic);
    ort_buffer_add_varint(&bytes, next->format ? next->format : ORTHANT_FORMAT_VERSION);
    ort_ref_write(&next->manifest, NULL, &bytes);
    ort_buffer_add_varint(&bytes, next->oldest_version);
    ort_buffer_add_varint(&bytes, next->collections);
    ort_buffer_add_varint(&bytes, next->swept_before);
    ort_buffer_add_varint(&bytes, next->retirement_count);
    for (size_t i = 0; i < next->retirement_count; i++) {
        ort_buffer_add_varint(&bytes, next->retirements[i].first_version);
        ort_buffer_add_varint(&bytes, next->retirements[i].time);
    }
    if (next->catalogue.size) ort_ref_write(&next->catalogue, NULL, &bytes);
    ort_buffer_add_u64(&bytes, ort_kernels_best()->checksum(bytes.bytes, bytes.size));
    ort_status status = ort_buffer_status(&bytes, err);
    if (status == ORTHANT_OK)
        status = store->calls->swap(store, ORTHANT_HEAD_KEY, (ort_part){stored->bytes, stored->size},
                                    (ort_part){bytes.bytes, bytes.size}, err);
    ort_buffer_free(&bytes);
    return status;
}
