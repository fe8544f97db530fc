/* packs.h: gathers chunks into packs (data objects), storing each full one while the next fills. Not thread-safe. */
#pragma once

#include "base/background.h"
#include "store/object.h"

/* Writes packs. Set `objects`, the target size `pack_bytes` and `is_strict`, and leave the rest zero. */
typedef struct ort_pack_writer {
    ort_object_writer *objects;
    size_t pack_bytes;
    bool is_strict; /* exceed `pack_bytes` only for a single chunk, even if that splits a subtree */
    uint64_t bytes_written;
    struct ort_open_pack {
        uint64_t object;
        ort_buffer bytes;
    } filling, leaving;
    ort_background storing;
} ort_pack_writer;

/* Adds a chunk of `ref->size` bytes to the current pack, and sets the object and the offset of `ref`. */
ORTHANT_MUST_USE ort_status ort_pack_add(ort_pack_writer *packs, const void *bytes, ort_ref *ref, ort_error *err);
/* Starts storing the current pack if it is full. Call it between subtrees, so that none is split over two packs. */
ORTHANT_MUST_USE ort_status ort_pack_store_if_full(ort_pack_writer *packs, ort_error *err);
ORTHANT_MUST_USE ort_status ort_pack_store_all(ort_pack_writer *packs, ort_error *err);
void ort_pack_writer_free(ort_pack_writer *packs);
