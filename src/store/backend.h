/* backend.h: the function that opens each kind of store, and helpers for implementing one. */
#pragma once

#include "store/store.h"
#include "store/url.h"

ORTHANT_MUST_USE ort_status ort_directory_open(const char *path, unsigned flags, ort_store **out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_sqlite_open(const char *location, unsigned flags, ort_store **out, ort_error *err);
enum { ORTHANT_STORE_PEER = 1 << 8 }; /* a flag for ort_http_open: the server is another cluster node */
/* These open network stores, which try each request once and return ORTHANT_UNAVAILABLE if a retry may succeed. They
 * borrow the URL's text until they are closed. ort_url_open picks one of the others by the URL's scheme. */
ORTHANT_MUST_USE ort_status ort_url_open(const ort_url *url, unsigned flags, ort_store **out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_s3_open(const ort_url *url, unsigned flags, ort_store **out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_redis_open(const ort_url *url, unsigned flags, ort_store **out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_http_open(const ort_url *url, unsigned flags, ort_store **out, ort_error *err);
/* Opens one or more comma-separated URLs as a store with retries, failover, prefetching and caching. */
ORTHANT_MUST_USE ort_status ort_remote_open(const char *locations, unsigned flags, ort_store **out, ort_error *err);
/* Wraps a directory or SQLite store, and takes ownership of it, so that a cluster node's disk can cache its reads. */
ORTHANT_MUST_USE ort_status ort_remote_open_over(ort_store *origin, ort_store **out, ort_error *err);

/* Allocates a zeroed struct of `size` bytes that starts with an ort_store, or gives NULL. ort_store_close frees it. */
void *ort_store_make(size_t size, const ort_store_calls *calls, const char *location);
/* Ends an open function: sets `*out` if `status` is ORTHANT_OK, and otherwise closes the store. Returns `status`. */
ort_status ort_store_opened(ort_store *store, ort_status status, ort_store **out);

/* These set the standard error messages of stores. The first writes "cannot VERB 'LOCATION/KEY': WHY". */
ort_status ort_store_fail(const ort_store *store, ort_status status, const char *verb, const char *key, const char *why,
                          ort_error *err);
ort_status ort_store_cut_short(const ort_store *store, const char *key, ort_error *err);
ort_status ort_store_too_large(const ort_store *store, const char *key, ort_error *err);
ort_status ort_store_conflict(const ort_store *store, ort_error *err);

/* Helps to implement `swap`: returns ORTHANT_CONFLICT unless `found`, from a `get` that returned `status`, equals
 * `expected`. A missing blob counts as empty, and other failures are passed on. Frees `found`. */
ORTHANT_MUST_USE ort_status ort_store_expect(const ort_store *store, ort_status status, ort_buffer *found,
                                             ort_part expected, ort_error *err);

/* Reads an array of ort_part as one continuous stream of bytes. */
typedef struct ort_part_reader {
    const ort_part *part;
    size_t done; /* bytes already read of the current part */
    uint64_t left;
} ort_part_reader;

ort_part_reader ort_parts_read(const ort_part *parts, size_t count);
/* Copies up to `most` bytes to `into`, or skips them if `into` is NULL. Returns how many it consumed. */
size_t ort_parts_take(ort_part_reader *reader, void *into, size_t most);
