/* object.h: the immutable objects that make up a dataset, and checksummed references to byte ranges of them. */
#pragma once

#include "store/store.h"

/* A reference to a range of bytes in an object. Objects have random numbers: odd for a pack of chunks, and even for an
 * index object, which a store may keep on faster storage. */
typedef struct ort_ref {
    uint64_t object, offset;
    uint64_t size; /* 0 means an empty reference */
    uint64_t checksum;
} ort_ref;

static inline bool ort_ref_equal(const ort_ref *a, const ort_ref *b) {
    return a->object == b->object && a->offset == b->offset && a->size == b->size && a->checksum == b->checksum;
}

typedef struct ort_key {
    char text[32];
} ort_key;

ort_key ort_object_key(uint64_t object);
bool ort_is_object_key(const char *key);
/* Parses an object's number from its key. Returns false if ort_object_key could not have produced the key. */
bool ort_object_of_key(const char *key, uint64_t *object);
ORTHANT_MUST_USE ort_status ort_random_number(uint64_t *out, ort_error *err);
/* Makes a random key for a blob that is still being written. A draft that a killed writer leaves is garbage. */
ORTHANT_MUST_USE ort_status ort_draft_key(ort_key *out, ort_error *err);
bool ort_is_draft_key(const char *key);

/* Serialises a reference, more briefly if it is in the same object as `previous`, which may be NULL. */
void ort_ref_write(const ort_ref *ref, const ort_ref *previous, ort_buffer *out);
ort_ref ort_ref_read(ort_cursor *cursor, const ort_ref *previous);

/* Returns ORTHANT_CORRUPT with a message that names the object, the offset and `why`. */
ort_status ort_ref_damaged(const ort_store *store, const ort_ref *ref, const char *why, ort_error *err);
/* Checks `bytes` against the reference's checksum. On a mismatch it tries to read them again, in place, elsewhere. */
ORTHANT_MUST_USE ort_status ort_ref_verify(const ort_store *store, const ort_ref *ref, const void *bytes,
                                           ort_error *err);
/* Reads the range without checking the checksum, so `ref` may span several pieces that are verified separately. */
ORTHANT_MUST_USE ort_status ort_ref_fetch(ort_store *store, const ort_ref *ref, ort_buffer *out, ort_error *err);
/* Reads the referenced bytes into `out`, and verifies their checksum. */
ORTHANT_MUST_USE ort_status ort_ref_load(ort_store *store, const ort_ref *ref, ort_buffer *out, ort_error *err);

/* Whether ort_prefetch does anything for this store. It does nothing for local stores. */
static inline bool ort_store_takes_hints(const ort_store *store) {
    return store->calls->prefetch || store->has_distant_tape;
}
/* Hints that `refs` will be read soon, the earlier ones first. They may be empty or repeated. The caller must keep the
 * bytes that it has hinted but not yet read under ORTHANT_HINT_BYTES. */
void ort_prefetch(ort_store *store, const ort_ref *refs, size_t count);
enum { ORTHANT_HINT_BYTES = 128 << 20 };

/* Writes the objects of one commit, and records them so that they can be removed if the commit fails. Set `store` and
 * leave the rest zero. Not thread-safe. */
typedef struct ort_object_writer {
    ort_store *store;
    ort_buffer written; /* the uint64_t number of each object written */
    uint64_t index_object;
    ort_buffer index; /* the bytes of `index_object`, which are not yet stored */
} ort_object_writer;

ORTHANT_MUST_USE ort_status ort_write_pack(ort_object_writer *writer, const ort_part *parts, size_t count,
                                           uint64_t *object, ort_error *err);
/* Allocates and records the number of a new pack, which the caller then puts in the store itself. */
ORTHANT_MUST_USE ort_status ort_reserve_pack(ort_object_writer *writer, uint64_t *object, ort_error *err);
/* Appends `piece` to the current index object, and sets `out` to its reference. It is readable after the next flush. */
ORTHANT_MUST_USE ort_status ort_write_index(ort_object_writer *writer, const ort_buffer *piece, ort_ref *out,
                                            ort_error *err);
ORTHANT_MUST_USE ort_status ort_flush_index(ort_object_writer *writer, ort_error *err);
void ort_object_writer_close(ort_object_writer *writer, bool keep_objects);
/* Counts the objects that `from` has written as `writer`'s own. */
ORTHANT_MUST_USE ort_status ort_object_writer_adopt(ort_object_writer *writer, const ort_object_writer *from,
                                                    ort_error *err);
