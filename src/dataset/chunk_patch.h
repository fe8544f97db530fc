/* chunk_patch.h: stores the chunk of a partly filled leaf as a patch: only the values appended since an earlier
 * version. A full leaf is always stored as one whole chunk in a pack. */
#pragma once

#include "codec/chunk.h"
#include "tree/index.h"
#include "tree/patch.h"

/* The new contents of a leaf that an append has extended but not filled. */
typedef struct ort_growing_chunk {
    ort_cursor whole;            /* all its values, encoded as an ordinary chunk */
    const ort_entry *earlier;    /* the leaf's index entry before the append */
    const ort_cell_hints *hints; /* NULL for events */
    /* The values form `runs` runs of equal length. An append extends each run by a multiple of `step` values. */
    size_t runs, step;
    const ort_layout *layout;
} ort_growing_chunk;

/* Stores the chunk in an index object, as a patch or as a base for later patches, and updates `entry` to match. If
 * patching would not pay, it sets `*is_stored` to false, and the caller must put the chunk in a pack. */
ORTHANT_MUST_USE ort_status ort_chunk_store_growing(ort_object_writer *objects, ort_codec *codec,
                                                    const ort_growing_chunk *chunk, ort_entry *entry, bool *is_stored,
                                                    ort_error *err);

/* Decodes a patched chunk of `count` values: reads the bases that `bytes` name, and applies the patches. */
ORTHANT_MUST_USE ort_status ort_chunk_decode_patch(ort_codec *codec, ort_store *store, const ort_ref *ref,
                                                   ort_cursor bytes, uint64_t count, ort_strings *pool, ort_chunk *out,
                                                   ort_error *err);

/* Computes a stored chunk's contribution to its stream's digest. A patch gives the same as the whole chunk would. */
ORTHANT_MUST_USE ort_status ort_stored_digest(ort_store *store, uint64_t code, const ort_ref *chunk, uint64_t *out,
                                              ort_error *err);
