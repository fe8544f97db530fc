/* removals.h: a gc's notice of the objects that it is about to remove.
 *
 * A gc can stall at any point, and remove an object long after it chose it. `copy` writes objects under names that they
 * had before, so it could lose a new object to an old removal. A gc therefore stores a notice before it swaps the head,
 * and withdraws it after its last removal. Nobody commits an object that a notice names. docs/reference/format.md has
 * the bytes.
 */
#pragma once

#include "store/listing.h"
#include "store/object.h"

/* Stores a notice of `objects`, which are uint64_t numbers, under a new key. */
ORTHANT_MUST_USE ort_status ort_removals_announce(ort_store *store, const ort_buffer *objects, ort_key *key,
                                                  ort_error *err);

/* ORTHANT_CONFLICT if a gc that may be running names one of `objects`. Check that they exist only after this. */
ORTHANT_MUST_USE ort_status ort_removals_check(ort_store *store, const ort_buffer *objects, ort_error *err);

/* Removes the listed notices whose gc is known to have ended, or with `all` every one. */
ORTHANT_MUST_USE ort_status ort_removals_clear(ort_store *store, const ort_listing *listing, bool all, ort_error *err);
