/* mirrors.h: failover and retries over one or more servers that hold the same blobs. A request goes to the server that
 * last answered, then to each of the others, then to all again after a pause that doubles. Thread-safe. */
#pragma once

#include "base/limits.h"
#include "store/listing.h"

/* A set of mirrors. A zeroed struct is ready to be opened, and safe to close. */
typedef struct ort_mirrors {
    ort_store *stores[ORTHANT_MAX_MIRRORS];
    unsigned count;
    atomic_uint preferred;
    ort_store *counter; /* the store whose counters record requests and bytes fetched */
    ort_buffer shown;   /* the locations without passwords, for messages */
    ort_arena arena;
} ort_mirrors;

/* Opens a store for each comma-separated URL. The caller sets `counter`, and closes the set even after a failure. */
ORTHANT_MUST_USE ort_status ort_mirrors_open(ort_mirrors *mirrors, const char *locations, unsigned flags,
                                             ort_error *err);
/* Makes a set of one store that is already open, of any kind, and takes ownership of it. */
ORTHANT_MUST_USE ort_status ort_mirrors_adopt(ort_mirrors *mirrors, ort_store *store, ort_error *err);
void ort_mirrors_close(ort_mirrors *mirrors);

/* Describes one call of a store, so that it can be retried. Set `kind` and the members that this call takes. */
typedef struct ort_store_call {
    enum {
        ORTHANT_CALL_GET_RANGE,
        ORTHANT_CALL_GET,
        ORTHANT_CALL_GET_SIZE,
        ORTHANT_CALL_PUT,
        ORTHANT_CALL_SWAP, /* parts[0] is the expected blob, and parts[1] its replacement */
        ORTHANT_CALL_LIST,
        ORTHANT_CALL_REMOVE,
    } kind;
    const char *key;
    ort_range range;
    const ort_part *parts;
    size_t part_count;
    ort_buffer *bytes;
    uint64_t *size;
    ort_listing *listing;
    const unsigned *first_mirror; /* the mirror to ask first; NULL for the one that last answered */
} ort_store_call;

ORTHANT_MUST_USE ort_status ort_mirrors_call(ort_mirrors *mirrors, const ort_store_call *call, ort_error *err);
/* Whether to retry a request that gave `*status` on try number `tries`. It sleeps before returning true. */
bool ort_should_try_again(ort_status *status, unsigned tries, ort_error *err);
/* Prefers the next mirror after `failed`, unless another thread has already changed the preference. */
void ort_mirrors_pass_over(ort_mirrors *mirrors, unsigned failed);
