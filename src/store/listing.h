/* listing.h: a sorted list of all the keys in a store. A zeroed struct is an empty listing. */
#pragma once

#include "base/arena.h"
#include "store/store.h"

typedef struct ort_listing {
    ort_listed *items;
    size_t count;
    ort_buffer storage;
    ort_arena keys;
} ort_listing;

/* Lists the store into `out`, replacing its contents. The caller frees it, even after a failure. */
ORTHANT_MUST_USE ort_status ort_listing_load(ort_store *store, ort_listing *out, ort_error *err);
/* Returns the listing's item for `key`, or NULL if there is none. */
const ort_listed *ort_listing_find(const ort_listing *listing, const char *key);
void ort_listing_free(ort_listing *listing);
