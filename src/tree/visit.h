/* visit.h: walks the chunk references of one index, in the order of the leaves' codes. It reads no chunk. */
#pragma once

#include "tree/index.h"

typedef ort_status (*ort_chunk_visitor)(void *context, uint64_t code, const ort_ref *chunk, ort_error *err);

/* Calls `visit` for each leaf that overlaps `box` (all if NULL). A chunk that leaves share is visited once for each. */
ORTHANT_MUST_USE ort_status ort_visit_chunks(ort_store *store, const ort_layout *layout, const ort_entry *root,
                                             const ort_box *box, ort_chunk_visitor visit, void *context,
                                             ort_error *err);
