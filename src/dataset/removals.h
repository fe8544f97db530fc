/* removals.h: notices in which a garbage collection (gc) lists the objects that it is about to remove.
 *
 * A gc can stall, and remove an object long after choosing it. `copy` reuses object names, so such a late removal could
 * destroy a new object. A gc therefore stores a notice before it swaps the head, and withdraws it after its last
 * removal. No writer commits an object that a notice names. docs/reference/format.md has the bytes. */
#pragma once

#include "store/listing.h"
#include "store/object.h"

/* Stores a notice of `objects`, which are uint64_t numbers, under a new key. */
ORTHANT_MUST_USE ort_status ort_removals_announce(ort_store *store, const ort_buffer *objects, ort_key *key,
                                                  ort_error *err);

/* ORTHANT_CONFLICT if a gc that may still be running lists one of `objects`. Call this before checking they exist. */
ORTHANT_MUST_USE ort_status ort_removals_check(ort_store *store, const ort_buffer *objects, ort_error *err);

/* Removes the notices in `listing` whose gc is known to have ended, or every notice if `all` is set. */
ORTHANT_MUST_USE ort_status ort_removals_clear(ort_store *store, const ort_listing *listing, bool all, ort_error *err);
