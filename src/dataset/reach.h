/* reach.h: finds every object and chunk that some versions of a dataset refer to. Shared pages are read once. */
#pragma once

#include "dataset/versions.h"

typedef struct ort_reachable ort_reachable;

/* The state of a walk over versions. Set any of the two callbacks and `context`, and leave the rest zero. */
struct ort_reachable {
    /* Receives a batch of references to one column's chunks, for the caller to read if it wishes. */
    ort_status (*on_chunks)(ort_reachable *, const ort_ref *chunks, size_t count, ort_error *);
    /* Called when `piece` cannot be read, with the cause in `err`. Return ORTHANT_OK to skip what lies under it. */
    ort_status (*on_failure)(ort_reachable *, const ort_ref *piece, ort_status, ort_error *err);
    void *context;

    /* The walk's current position, for the callbacks to read. */
    ort_store *store;
    uint64_t version;     /* 0 until the first manifest has been read */
    const char *column;   /* NULL outside the columns */
    const char *abstract; /* NULL outside the named abstracts */

    ort_buffer objects; /* the uint64_t numbers of all the objects reached */
    ort_hashset known_objects, known_pieces;
    ort_buffer chunks;
    uint64_t chunk_bytes;
};

/* Walks the versions from that of `manifest` back to `oldest`. After a failure `reach` can only be freed. */
ORTHANT_MUST_USE ort_status ort_reach_add(ort_reachable *reach, ort_store *store, const ort_ref *manifest,
                                          uint64_t oldest, ort_error *err);
/* Adds the objects that hold a tape catalogue and its copies of parts of packs, but not the archived packs. */
ORTHANT_MUST_USE ort_status ort_reach_add_catalogue(ort_reachable *reach, ort_store *store, const ort_ref *catalogue,
                                                    ort_error *err);
bool ort_reach_has(const ort_reachable *reach, uint64_t object);
void ort_reach_free(ort_reachable *reach);
