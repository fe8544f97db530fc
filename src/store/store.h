/* store.h: blobs by key. Everything that persists goes through here, so nothing above knows where the
 * bytes live.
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
    bool is_folder; /* of other blobs, as a dataset is in a collection */
    uint64_t size;
    uint64_t written; /* milliseconds since 1970; the same in every listing */
} ort_listed;

/* Stops the listing by returning false. It may not call the store. */
typedef bool (*ort_key_visitor)(void *context, const ort_listed *listed);

/* Called once, perhaps on another thread, and perhaps before the call that started the read has returned. */
typedef void (*ort_read_done)(void *context, ort_status status);

/* A server that may answer another time gives ORTHANT_UNAVAILABLE. */
typedef struct ort_store_calls {
    /* ORTHANT_NOT_FOUND without the blob, ORTHANT_CORRUPT if it is too short. */
    ort_status (*get_ranges)(ort_store *, const char *key, const ort_range *, size_t count, ort_error *);
    /* For small blobs, and those that change. */
    ort_status (*get)(ort_store *, const char *key, ort_buffer *out, ort_error *);
    ort_status (*get_size)(ort_store *, const char *key, uint64_t *size, ort_error *);
    /* Stores a blob of the parts, durably, and whole or not at all. */
    ort_status (*put)(ort_store *, const char *key, const ort_part *, size_t count, ort_error *);
    /* Replaces a blob at once if it still holds `expected` (empty: if there is none), else ORTHANT_CONFLICT. A swap
     * whose answer was lost is tried again, so it can conflict with itself. ORTHANT_INVALID, with nothing
     * changed, if the server is set up in a way that would lose commits. */
    ort_status (*swap)(ort_store *, const char *key, ort_part expected, ort_part replacement, ort_error *);
    ort_status (*list)(ort_store *, ort_key_visitor, void *context, ort_error *);
    /* A blob that is gone already is no failure. */
    ort_status (*remove)(ort_store *, const char *key, ort_error *);
    void (*close)(ort_store *);

    /* A store may leave the rest NULL. */

    /* The caller closes the descriptor. */
    ort_status (*open_file)(ort_store *, const char *key, int *fd, uint64_t *size, ort_error *);
    /* Reads without waiting. Closing the store ends the reads that are under way. */
    void (*start_read)(ort_store *, const char *key, ort_range, ort_read_done, void *context);
    /* A hint that these ranges will be read soon. They are sorted, may overlap, and have no `into`. */
    void (*prefetch)(ort_store *, const char *key, const ort_range *, size_t count);
    /* For bytes that have proved wrong: reads them past the cache, from another mirror at each attempt, counting from
     * 0. False if there is nowhere else to read them. */
    bool (*read_again)(ort_store *, const char *key, ort_range, unsigned attempt);
    /* Whether the range is cached, or on its way to the cache. */
    bool (*holds)(ort_store *, const char *key, ort_range);
} ort_store_calls;

struct ort_store {
    const ort_store_calls *calls;
    char *location; /* without secrets: for messages */
    bool has_mirrors, is_read_only;
    atomic_uint_least64_t bytes_read;
    atomic_uint_least64_t bytes_fetched, requests; /* over the network */
    struct ort_archive *archive;                   /* see tape/archive.h; may be NULL */
    atomic_bool has_tape, has_distant_tape;
    atomic_uint_least64_t packs_recalled;
};

/* Flags for opening. */
enum {
    ORTHANT_STORE_WRITE = 1,    /* a location that does not exist is made, and removed on closing if it is empty */
    ORTHANT_STORE_UNCACHED = 2, /* read what the store holds, and not the local cache's copies */
    /* For reading several datasets, by keys "NAME/KEY". Symbolic links in it are not followed. */
    ORTHANT_STORE_COLLECTION = 4,
};

ORTHANT_MUST_USE ort_status ort_store_open(const char *location, unsigned flags, ort_store **out, ort_error *err);
void ort_store_close(ort_store *store); /* NULL is allowed */

/* Whether a location has the form of a store other than a directory. */
bool ort_store_has_scheme(const char *location);

/* A location that is the same from any working directory, and has no password. */
typedef struct ort_absolute_location {
    char text[2 * PATH_MAX];
} ort_absolute_location;

ort_absolute_location ort_store_absolute(const ort_store *store);

/* These two count what they read, and the second also reads packs that are on tape. */
ORTHANT_MUST_USE ort_status ort_store_get(ort_store *store, const char *key, ort_buffer *out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_store_get_ranges(ort_store *store, const char *key, const ort_range *ranges,
                                                 size_t count, ort_error *err);
