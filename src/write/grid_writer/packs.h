/* packs.h: gathers chunks into packs, and stores each full pack while the next one fills. For one thread at a time. */
#pragma once

#include "base/background.h"
#include "store/object.h"

/* Set the first three members and leave the rest zero. */
typedef struct ort_pack_writer {
    ort_object_writer *objects;
    size_t pack_bytes;
    bool is_strict; /* only a pack of one chunk may be larger, even if a subtree is cut in two */
    uint64_t bytes_written;
    struct ort_open_pack {
        uint64_t object;
        ort_buffer bytes;
    } filling, leaving;
    ort_background storing;
} ort_pack_writer;

/* Sets the object and the offset of `ref`, whose size is that of `bytes`. */
ORTHANT_MUST_USE ort_status ort_pack_add(ort_pack_writer *packs, const void *bytes, ort_ref *ref, ort_error *err);
/* Called between subtrees, so that none is cut in two. */
ORTHANT_MUST_USE ort_status ort_pack_store_if_full(ort_pack_writer *packs, ort_error *err);
ORTHANT_MUST_USE ort_status ort_pack_store_all(ort_pack_writer *packs, ort_error *err);
void ort_pack_writer_free(ort_pack_writer *packs);
