#include "store/object.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "kernels/kernels.h"
#include "store/tape/archive.h"

enum { INDEX_OBJECT_BYTES = 8 << 20, KEY_DIGITS = 16 };
enum { OFFSET_BITS = 56 /* so that sums of a few cannot wrap */, TRUSTED_SIZE = 64 << 20 };

typedef enum ref_form { NOTHING, FOLLOWS, SAME_OBJECT, OTHER_OBJECT } ref_form;

ort_key ort_object_key(uint64_t object) {
    ort_key key;
    snprintf(key.text, sizeof key.text, "%016" PRIx64 ".%s", object, object & 1 ? "pack" : "index");
    return key;
}

static bool is_number_and(const char *key, const char *ending) {
    return strspn(key, "0123456789abcdef") == KEY_DIGITS && strcmp(key + KEY_DIGITS, ending) == 0;
}

bool ort_is_object_key(const char *key) { return is_number_and(key, ".pack") || is_number_and(key, ".index"); }
bool ort_is_draft_key(const char *key) { return is_number_and(key, ".draft"); }

bool ort_object_of_key(const char *key, uint64_t *object) {
    *object = strtoull(key, NULL, 16);
    return ort_is_object_key(key) && (*object & 1) == (key[KEY_DIGITS + 1] == 'p');
}

ort_status ort_random_number(uint64_t *out, ort_error *err) {
    if (getrandom(out, sizeof *out, 0) == sizeof *out) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_IO, "no random numbers: %s", ort_cause(errno));
}

ort_status ort_draft_key(ort_key *out, ort_error *err) {
    uint64_t number;
    ORTHANT_TRY(ort_random_number(&number, err));
    snprintf(out->text, sizeof out->text, "%016" PRIx64 ".draft", number);
    return ORTHANT_OK;
}

void ort_ref_write(const ort_ref *ref, const ort_ref *previous, ort_buffer *out) {
    ref_form form = OTHER_OBJECT;
    if (!ref->size) form = NOTHING;
    else if (previous && previous->size && previous->object == ref->object)
        form = ref->offset == previous->offset + previous->size ? FOLLOWS : SAME_OBJECT;
    ort_buffer_add_varint(out, ref->size << 2 | form);
    if (form == OTHER_OBJECT) ort_buffer_add_u64(out, ref->object);
    if (form >= SAME_OBJECT) ort_buffer_add_varint(out, ref->offset);
    if (form != NOTHING) ort_buffer_add_u64(out, ref->checksum);
}

ort_ref ort_ref_read(ort_cursor *cursor, const ort_ref *previous) {
    uint64_t head = ort_cursor_varint(cursor);
    ref_form form = (ref_form)(head & 3);
    if (form == NOTHING) return (ort_ref){0};
    ort_ref ref = previous ? *previous : (ort_ref){0};
    if (form == OTHER_OBJECT) ref.object = ort_cursor_u64(cursor);
    ref.offset = form == FOLLOWS ? ref.offset + ref.size : ort_cursor_varint(cursor);
    ref.size = head >> 2;
    ref.checksum = ort_cursor_u64(cursor);
    cursor->failed |= (ref.offset | ref.size) >> OFFSET_BITS != 0;
    return ref;
}

ort_status ort_ref_damaged(const ort_store *store, const ort_ref *ref, const char *why, ort_error *err) {
    return ort_fail(err, ORTHANT_CORRUPT, "'%s/%s' is damaged at byte %" PRIu64 ": %s", store->location,
                    ort_object_key(ref->object).text, ref->offset, why);
}

static bool read_again(ort_store *store, uint64_t object, ort_range range, unsigned attempt) {
    bool was_read;
    if (store->has_tape && ort_archive_read_again(store, object, range, attempt, &was_read)) return was_read;
    return store->calls->read_again && store->calls->read_again(store, ort_object_key(object).text, range, attempt);
}

ort_status ort_ref_verify(const ort_store *store, const ort_ref *ref, const void *bytes, ort_error *err) {
    ort_range range = {ref->offset, ref->size, (void *)bytes};
    for (unsigned attempt = 0; ort_kernels_best()->checksum(bytes, ref->size) != ref->checksum; attempt++)
        if (!read_again((ort_store *)store, ref->object, range, attempt))
            return ort_ref_damaged(store, ref, "a checksum does not match", err);
    return ORTHANT_OK;
}

/* A large range must prove to be there before it gets any memory. */
ort_status ort_ref_fetch(ort_store *store, const ort_ref *ref, ort_buffer *out, ort_error *err) {
    ort_key key = ort_object_key(ref->object);
    if (ref->size > TRUSTED_SIZE)
        ORTHANT_TRY(
            ort_store_get_ranges(store, key.text, &(ort_range){ref->offset + ref->size - 1, 1, &(char){0}}, 1, err));
    ort_range range = {ref->offset, ref->size, ort_buffer_reset(out, ref->size)};
    return range.into ? ort_store_get_ranges(store, key.text, &range, 1, err) : ort_no_memory(err);
}

ort_status ort_ref_load(ort_store *store, const ort_ref *ref, ort_buffer *out, ort_error *err) {
    ORTHANT_TRY(ort_ref_fetch(store, ref, out, err));
    return ort_ref_verify(store, ref, out->bytes, err);
}

static int by_offset(const void *a, const void *b) {
    uint64_t left = ((const ort_range *)a)->offset, right = ((const ort_range *)b)->offset;
    return (left > right) - (left < right);
}

/* Objects go in the order of their first references. A batch names few, so a pass for each costs little. */
void ort_prefetch(ort_store *store, const ort_ref *refs, size_t count) {
    if (!ort_store_takes_hints(store)) return;
    ort_range *ranges = calloc(count + 1, sizeof *ranges);
    bool *taken = calloc(count + 1, sizeof *taken);
    for (size_t first = 0; ranges && taken && first < count; first++) {
        if (taken[first] || !refs[first].size) continue;
        size_t found = 0;
        for (size_t i = first; i < count; i++)
            if (refs[i].object == refs[first].object)
                taken[i] = true, ranges[found++] = (ort_range){refs[i].offset, refs[i].size};
        qsort(ranges, found, sizeof *ranges, by_offset);
        if (!ort_archive_prefetch(store, refs[first].object, ranges, found) && store->calls->prefetch)
            store->calls->prefetch(store, ort_object_key(refs[first].object).text, ranges, found);
    }
    free(ranges);
    free(taken);
}

static ort_status new_object(ort_object_writer *writer, bool pack, uint64_t *out, ort_error *err) {
    ORTHANT_TRY(ort_random_number(out, err));
    *out = *out << 1 | pack;
    ort_buffer_add_u64(&writer->written, *out);
    return ort_buffer_status(&writer->written, err);
}

ort_status ort_write_pack(ort_object_writer *writer, const ort_part *parts, size_t count, uint64_t *object,
                          ort_error *err) {
    ORTHANT_TRY(new_object(writer, true, object, err));
    return writer->store->calls->put(writer->store, ort_object_key(*object).text, parts, count, err);
}

ort_status ort_reserve_pack(ort_object_writer *writer, uint64_t *object, ort_error *err) {
    return new_object(writer, true, object, err);
}

ort_status ort_write_index(ort_object_writer *writer, const ort_buffer *piece, ort_ref *out, ort_error *err) {
    ORTHANT_TRY(ort_buffer_status(piece, err));
    if (!writer->index.size) ORTHANT_TRY(new_object(writer, false, &writer->index_object, err));
    *out = (ort_ref){writer->index_object, writer->index.size, piece->size,
                     ort_kernels_best()->checksum(piece->bytes, piece->size)};
    ort_buffer_add(&writer->index, piece->bytes, piece->size);
    ORTHANT_TRY(ort_buffer_status(&writer->index, err));
    return writer->index.size >= INDEX_OBJECT_BYTES ? ort_flush_index(writer, err) : ORTHANT_OK;
}

ort_status ort_flush_index(ort_object_writer *writer, ort_error *err) {
    ort_part whole = {writer->index.bytes, writer->index.size};
    writer->index.size = 0;
    return whole.size
               ? writer->store->calls->put(writer->store, ort_object_key(writer->index_object).text, &whole, 1, err)
               : ORTHANT_OK;
}

void ort_object_writer_close(ort_object_writer *writer, bool keep_objects) {
    ort_error ignored; /* what cannot be removed is left to gc */
    for (ort_cursor objects = ort_cursor_over(&writer->written); objects.left && !keep_objects;)
        keep_objects = writer->store->calls->remove(writer->store, ort_object_key(ort_cursor_u64(&objects)).text,
                                                    &ignored) != ORTHANT_OK;
    ort_buffer_free(&writer->written);
    ort_buffer_free(&writer->index);
}

ort_status ort_object_writer_adopt(ort_object_writer *writer, const ort_object_writer *from, ort_error *err) {
    if (from->written.size) ort_buffer_add(&writer->written, from->written.bytes, from->written.size);
    return ort_buffer_status(&writer->written, err);
}
