/* chunk_patch.h: the chunk of a partial leaf, stored as the values that appends have added to an earlier one. See
 * tree/patch.h. A leaf that is full is always one chunk in a pack. */
#pragma once

#include "codec/chunk.h"
#include "tree/index.h"
#include "tree/patch.h"

/* The next version of a leaf that is still partial. */
typedef struct ort_growing_chunk {
    ort_cursor whole;            /* encoded as any chunk is */
    const ort_entry *earlier;    /* of the same leaf */
    const ort_cell_hints *hints; /* NULL for events */
    /* The values are `runs` runs of equal length, and each grows at its end by whole steps of `step` values. */
    size_t runs, step;
    const ort_layout *layout;
} ort_growing_chunk;

/* Stores the chunk in an index object, as a patch or as the base of later ones, and changes `entry`, which is that of
 * the whole chunk, to match. With `*is_stored` false, it has grown so much that it belongs in a pack. */
ORTHANT_MUST_USE ort_status ort_chunk_store_growing(ort_object_writer *objects, ort_codec *codec,
                                                    const ort_growing_chunk *chunk, ort_entry *entry, bool *is_stored,
                                                    ort_error *err);

/* For ort_decode_stored. */
ORTHANT_MUST_USE ort_status ort_chunk_decode_patch(ort_codec *codec, ort_store *store, const ort_ref *ref,
                                                   ort_cursor bytes, uint64_t count, ort_strings *pool, ort_chunk *out,
                                                   ort_error *err);

/* What a stored chunk adds to its stream's digest. That is the same for a patch as for the whole chunk. */
ORTHANT_MUST_USE ort_status ort_stored_digest(ort_store *store, uint64_t code, const ort_ref *chunk, uint64_t *out,
                                              ort_error *err);
