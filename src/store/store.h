/* store.h: a store holds blobs of bytes by key. Everything that persists goes through this interface, so the code above
 * it does not know where the bytes live.
 *
 * Ownership: the caller closes each store; arguments are only borrowed. Threads may share a store. */
#pragma once

#include <limits.h>

#include <stdatomic.h>

#include "base/buffer.h"

enum { ORTHANT_LARGEST_SMALL_BLOB = 1 << 20 };

typedef struct ort_store ort_store;

typedef struct ort_range {
    uint64_t offset, size;
    void *into;
} ort_range;

typedef struct ort_part {
    const void *bytes;
    size_t size;
} ort_part;

typedef struct ort_listed {
    const char *key;
    bool is_folder; /* a folder of other blobs, such as one dataset among several */
    uint64_t size;
    uint64_t written; /* time of writing in milliseconds since 1970; the same in every listing */
} ort_listed;

/* Called for each key of a listing. Return false to stop. It must not call the store. */
typedef bool (*ort_key_visitor)(void *context, const ort_listed *listed);

/* Reports the end of a start_read. It is called once, perhaps on another thread or before start_read returns. */
typedef void (*ort_read_done)(void *context, ort_status status);

/* The functions that a kind of store implements. Each returns ORTHANT_UNAVAILABLE if a retry may succeed. */
typedef struct ort_store_calls {
    /* Reads ranges of a blob. ORTHANT_NOT_FOUND if the blob is missing, ORTHANT_CORRUPT if it is too short. */
    ort_status (*get_ranges)(ort_store *, const char *key, const ort_range *, size_t count, ort_error *);
    /* Reads a whole blob of up to ORTHANT_LARGEST_SMALL_BLOB bytes. It is never cached, so the blob may change. */
    ort_status (*get)(ort_store *, const char *key, ort_buffer *out, ort_error *);
    ort_status (*get_size)(ort_store *, const char *key, uint64_t *size, ort_error *);
    /* Stores the concatenated parts as one blob, durably and atomically. */
    ort_status (*put)(ort_store *, const char *key, const ort_part *, size_t count, ort_error *);
    /* Atomically replaces a blob if it still holds `expected` (empty: if it is missing), else ORTHANT_CONFLICT. A swap
     * whose reply was lost is retried, so it can conflict with itself. Returns ORTHANT_INVALID and changes nothing if
     * the server is set up in a way that would lose commits. */
    ort_status (*swap)(ort_store *, const char *key, ort_part expected, ort_part replacement, ort_error *);
    ort_status (*list)(ort_store *, ort_key_visitor, void *context, ort_error *);
    /* Removes a blob. It succeeds if the blob is already gone. */
    ort_status (*remove)(ort_store *, const char *key, ort_error *);
    void (*close)(ort_store *);

    /* The functions below are optional, and may be NULL. */

    /* Opens the blob as a local file. The caller closes the descriptor. */
    ort_status (*open_file)(ort_store *, const char *key, int *fd, uint64_t *size, ort_error *);
    /* Starts a read and returns without waiting. Closing the store ends the reads in progress. */
    void (*start_read)(ort_store *, const char *key, ort_range, ort_read_done, void *context);
    /* Hints that these ranges will be read soon. They are sorted, may overlap, and have no `into`. */
    void (*prefetch)(ort_store *, const char *key, const ort_range *, size_t count);
    /* Reads a range again after a checksum has failed, bypassing the cache and using another mirror at each `attempt`
     * (from 0). Returns false if there is nowhere else to read it. */
    bool (*read_again)(ort_store *, const char *key, ort_range, unsigned attempt);
    /* Whether the range is cached, or on its way to the cache. */
    bool (*holds)(ort_store *, const char *key, ort_range);
} ort_store_calls;

struct ort_store {
    const ort_store_calls *calls;
    char *location; /* the location with any password removed, for messages */
    bool has_mirrors, is_read_only;
    atomic_uint_least64_t bytes_read;
    atomic_uint_least64_t bytes_fetched, requests; /* what was read over the network */
    struct ort_archive *archive;                   /* access to the packs that are on tape; may be NULL */
    atomic_bool has_tape, has_distant_tape;
    atomic_uint_least64_t packs_recalled;
};

/* Flags for ort_store_open. */
enum {
    ORTHANT_STORE_WRITE = 1,    /* create the location if it is missing; remove it on closing if still empty */
    ORTHANT_STORE_UNCACHED = 2, /* read from the store itself, bypassing the local cache */
    /* The location holds several datasets, with keys "NAME/KEY". Symbolic links in it are not followed. */
    ORTHANT_STORE_COLLECTION = 4,
};

ORTHANT_MUST_USE ort_status ort_store_open(const char *location, unsigned flags, ort_store **out, ort_error *err);
void ort_store_close(ort_store *store); /* NULL is allowed */

/* Whether a location starts with "sqlite:" or is a URL, rather than being the path of a directory. */
bool ort_store_has_scheme(const char *location);

/* A store's location with an absolute path and no password. */
typedef struct ort_absolute_location {
    char text[2 * PATH_MAX];
} ort_absolute_location;

ort_absolute_location ort_store_absolute(const ort_store *store);

/* Call the store's get and get_ranges, and add to `bytes_read`. The second can also read packs that are on tape. */
ORTHANT_MUST_USE ort_status ort_store_get(ort_store *store, const char *key, ort_buffer *out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_store_get_ranges(ort_store *store, const char *key, const ort_range *ranges,
                                                 size_t count, ort_error *err);
