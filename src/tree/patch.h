/* patch.h: what grows at every append, stored as a change to an earlier version of itself. That is the partial leaf,
 * the last index pages and the provenance. docs/format.md describes the bytes.
 *
 * Patches are numbered from the last whole copy. Each applies to the one whose number is its own without the lowest set
 * bit, so a reader needs only as many as that number has bits set. A patch and its bases all lie in index objects: gc
 * finds them without reading a pack, and none goes to tape. */
#pragma once

#include "store/object.h"

typedef struct ort_patch {
    uint64_t number; /* 0 for a whole copy */
    unsigned base_count;
    ort_ref bases[64]; /* the whole copy, and then the patches that come before this one */
    ort_cursor body;
} ort_patch;

static inline bool ort_may_be_patch(const ort_ref *ref) { return ref->size && !(ref->object & 1); }
static inline bool ort_is_patch(ort_cursor bytes) { return bytes.left > 2 && bytes.at[0] == 0xff && !bytes.at[1]; }

/* Of the verified bytes of `ref`, which `out` borrows. They may be a whole copy, which is then the body. */
ORTHANT_MUST_USE ort_status ort_patch_parse(const ort_store *store, const ort_ref *ref, ort_cursor bytes,
                                            ort_patch *out, ort_error *err);
/* The same, after reading them into `bytes`. */
ORTHANT_MUST_USE ort_status ort_patch_load(ort_store *store, const ort_ref *ref, ort_buffer *bytes, ort_patch *out,
                                           ort_error *err);
/* The body of the patch's base number `i`, read into `bytes`. */
ORTHANT_MUST_USE ort_status ort_patch_load_base(ort_store *store, const ort_patch *patch, unsigned i, ort_buffer *bytes,
                                                ort_cursor *body, ort_error *err);
/* As ort_prefetch, and then for the bases of those that are patches, which it waits for. */
void ort_prefetch_with_bases(ort_store *store, const ort_ref *refs, size_t count);

/* Whether something that has grown to `size` since its whole copy of `copy_size` is better stored whole again than as
 * the patch `number`. */
bool ort_is_copy_due(uint64_t copy_size, uint64_t size, uint64_t number);
/* The number and the bases of the patch to follow `earlier`, whose next version takes `size` bytes whole. The number is
 * 0 if a whole copy is due, as it never is with a `size` of 0. */
ORTHANT_MUST_USE ort_status ort_patch_plan(ort_store *store, const ort_ref *earlier, uint64_t size, ort_patch *out,
                                           ort_error *err);
/* Adds what comes before its body. */
void ort_patch_start(const ort_patch *patch, ort_buffer *out);
/* A patch that saves less is not worth its reads. */
static inline bool ort_patch_pays(size_t patch_size, size_t whole_size) { return patch_size <= whole_size / 2; }

/* These three are for plain bytes, and dataset/chunk_patch.h is for chunks. */

/* As ort_write_index, but perhaps as a patch to `earlier`, which may be empty. */
ORTHANT_MUST_USE ort_status ort_write_patched(ort_object_writer *writer, const ort_buffer *piece,
                                              const ort_ref *earlier, ort_ref *out, ort_error *err);
/* If `bytes`, which are those of `ref`, are a patch, replaces them with what it stands for. */
ORTHANT_MUST_USE ort_status ort_patch_apply(ort_store *store, const ort_ref *ref, ort_buffer *bytes, ort_error *err);
/* ort_ref_load, and then that. */
ORTHANT_MUST_USE ort_status ort_load_patched(ort_store *store, const ort_ref *ref, ort_buffer *out, ort_error *err);
