/* archive.h: reads the packs (data objects) of a store that are on tape. Once an archive is attached, a read of such a
 * pack recalls it if necessary and waits. Readers that know their needs in advance should use recall.h. */
#pragma once

#include "store/tape/catalogue.h"

/* A callback that finds the current version's catalogue of archived packs. */
typedef ort_status (*ort_catalogue_finder)(ort_store *, ort_ref *catalogue, ort_error *);

/* An extra flag for ort_archive_attach: a read that needs tape fails with ORTHANT_INVALID instead of recalling. */
enum { ORTHANT_STORE_NO_RECALLS = 1 << 9 };

/* Attaches an archive, which the store then owns, without any I/O. Call it before threads share the store. `catalogue`
 * is empty if nothing is on tape yet. `find` is called when a pack is missing, in case it was just archived. */
ORTHANT_MUST_USE ort_status ort_archive_attach(ort_store *store, const ort_ref *catalogue, ort_catalogue_finder find,
                                               unsigned flags, ort_error *err);
void ort_archive_close(struct ort_archive *archive); /* NULL is allowed */

/* These replace the store's get_ranges, prefetch and read_again when it has an archive. The last two do nothing and
 * return false for an object that is not on tape. */
ORTHANT_MUST_USE ort_status ort_archive_get_ranges(ort_store *store, const char *key, const ort_range *ranges,
                                                   size_t count, ort_error *err);
bool ort_archive_prefetch(ort_store *store, uint64_t object, const ort_range *ranges, size_t count);
bool ort_archive_read_again(ort_store *store, uint64_t object, ort_range range, unsigned attempt, bool *was_read);

/* Opens the folder or bucket in front of the tapes as a store. It keeps no file open, so that all can be released. */
ORTHANT_MUST_USE ort_status ort_archive_open_front(const char *location, unsigned flags, ort_store **out,
                                                   ort_error *err);
