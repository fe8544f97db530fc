/* patch.h: stores data that grows at every append (the last leaf, the last index pages and the provenance) as a patch
 * to an earlier version. docs/reference/format.md describes the bytes.
 *
 * Patches are numbered from the last whole copy. Patch n applies to patch n & (n - 1), so a reader needs only one patch
 * for each set bit of n. Patches and their bases are all stored in index objects, so garbage collection finds them
 * without reading a pack, and none goes to tape. */
#pragma once

#include "store/object.h"

typedef struct ort_patch {
    uint64_t number; /* counts patches since the last whole copy; 0 for a whole copy */
    unsigned base_count;
    ort_ref bases[64]; /* the whole copy, then the patches to apply before this one */
    ort_cursor body;
} ort_patch;

static inline bool ort_may_be_patch(const ort_ref *ref) { return ref->size && !(ref->object & 1); }
static inline bool ort_is_patch(ort_cursor bytes) { return bytes.left > 2 && bytes.at[0] == 0xff && !bytes.at[1]; }

/* Parses `bytes`, the verified contents of `ref`, which `out` borrows. A whole copy has number 0 and is all body. */
ORTHANT_MUST_USE ort_status ort_patch_parse(const ort_store *store, const ort_ref *ref, ort_cursor bytes,
                                            ort_patch *out, ort_error *err);
/* Reads `ref` into `bytes`, and parses it as a patch or a whole copy. */
ORTHANT_MUST_USE ort_status ort_patch_load(ort_store *store, const ort_ref *ref, ort_buffer *bytes, ort_patch *out,
                                           ort_error *err);
/* Reads patch->bases[i] into `bytes`, and sets `body` to its contents after any patch header. */
ORTHANT_MUST_USE ort_status ort_patch_load_base(ort_store *store, const ort_patch *patch, unsigned i, ort_buffer *bytes,
                                                ort_cursor *body, ort_error *err);
/* Prefetches `refs`, waits for those that may be patches, and then prefetches their bases. */
void ort_prefetch_with_bases(ort_store *store, const ort_ref *refs, size_t count);

/* Whether to write a new whole copy instead of patch `number`, for data that has grown to `size` since the last whole
 * copy of `copy_size` bytes. */
bool ort_is_copy_due(uint64_t copy_size, uint64_t size, uint64_t number);
/* Chooses the number and bases of the patch that follows `earlier`. `size` is the size of the new version stored whole.
 * Number 0 means that a whole copy is due; pass a `size` of 0 to rule that out. */
ORTHANT_MUST_USE ort_status ort_patch_plan(ort_store *store, const ort_ref *earlier, uint64_t size, ort_patch *out,
                                           ort_error *err);
/* Writes a patch's header (marker, number and bases). The caller appends the body. */
void ort_patch_start(const ort_patch *patch, ort_buffer *out);
/* Whether a patch saves enough space to be worth the extra reads of its bases. */
static inline bool ort_patch_pays(size_t patch_size, size_t whole_size) { return patch_size <= whole_size / 2; }

/* Writes `piece` to an index object, as a zstd patch to `earlier` (which may be empty) if that saves enough. */
ORTHANT_MUST_USE ort_status ort_write_patched(ort_object_writer *writer, const ort_buffer *piece,
                                              const ort_ref *earlier, ort_ref *out, ort_error *err);
/* `bytes` holds the contents of `ref`. If they are a zstd patch, replaces them with the data that it encodes. */
ORTHANT_MUST_USE ort_status ort_patch_apply(ort_store *store, const ort_ref *ref, ort_buffer *bytes, ort_error *err);
/* Reads `ref` into `out`, and applies it to its bases if it is a zstd patch. Not for patched chunks of values. */
ORTHANT_MUST_USE ort_status ort_load_patched(ort_store *store, const ort_ref *ref, ort_buffer *out, ort_error *err);
