/* pieces.h: tracks the "pieces" of a remote store: ranges that are fetched in one request. The caller holds a lock. */
#pragma once

#include "base/arena.h"
#include "base/hashset.h"
#include "store/disk/use.h"

enum {
    ORTHANT_PIECE_BYTES = 2 << 20, /* prefetching joins ranges into pieces of up to this size */
    ORTHANT_RESIDENT_BYTES = 192 << 20,
    ORTHANT_BUFFER_SIZES = 16,
};

typedef enum ort_piece_queue {
    ORTHANT_TO_START, /* waiting to be prefetched: new, or failed in the background */
    ORTHANT_TO_STORE, /* fetched, and waiting to be written to the cache */
    ORTHANT_RESIDENT, /* kept in memory */
    ORTHANT_PIECE_QUEUES,
} ort_piece_queue;

/* One fetched range. The struct lasts as long as its table, but `bytes` is NULL while they are not in memory. */
typedef struct ort_piece {
    struct ort_pieces *table;
    const char *key;
    ort_extent extent;
    uint8_t *bytes;
    bool is_fetching; /* a fetch is filling `bytes`, so they must not be read */
    bool is_storing;  /* `bytes` is being written to the cache: it may be read, but not freed */
    bool is_on_disk;
    unsigned mirror; /* the mirror that is being asked for it */
    /* The next four members are used only with a cluster node's disk. */
    bool is_pinned, is_reserved;
    bool was_fetched; /* fetched by this task, rather than found on the disk */
    unsigned peer;    /* the peer that is being asked for it, or is next */
    bool is_queued[ORTHANT_PIECE_QUEUES];
    struct ort_piece *next[ORTHANT_PIECE_QUEUES];
} ort_piece;

/* The pieces of one blob, sorted so that both their starts and their ends rise. */
typedef struct ort_blob_pieces {
    const char *key;
    ort_buffer pieces; /* pointers to ort_piece */
    struct ort_blob_pieces *next;
} ort_blob_pieces;

typedef struct ort_piece_line {
    ort_piece *first, *last;
    uint64_t count, bytes;
} ort_piece_line;

/* All the pieces of one store. Set `cache`, and also `task` to use a node's disk instead. Leave the rest zero. */
typedef struct ort_pieces {
    ort_cache *cache;
    ort_disk_task *task;
    ort_arena arena;
    ort_hashset by_key;
    ort_blob_pieces *blobs;
    ort_piece_line queues[ORTHANT_PIECE_QUEUES];
    void *spares[ORTHANT_BUFFER_SIZES]; /* free lists of buffers, by size */
    uint64_t spare_bytes;
} ort_pieces;

static inline uint64_t ort_piece_end(const ort_piece *piece) { return piece->extent.offset + piece->extent.size; }

/* Returns a blob's pieces, which on first use are the ranges already cached. NULL when out of memory. */
ort_blob_pieces *ort_pieces_of(ort_pieces *table, const char *key);
/* Adds a piece for a range that no existing piece covers. Returns NULL when out of memory. */
ort_piece *ort_pieces_add(ort_pieces *table, ort_blob_pieces *blob, ort_extent extent);
/* Extends a piece to `end`. It must be in ORTHANT_TO_START and never fetched, with no other piece before `end`. */
void ort_piece_stretch(ort_piece *piece, uint64_t end);
/* Returns the piece that holds `offset`, or NULL. `*next_start` is where the next piece starts, or UINT64_MAX. */
ort_piece *ort_pieces_find(const ort_blob_pieces *blob, uint64_t offset, uint64_t *next_start);

/* Adds the piece to the end of a queue, unless it is already in that queue. */
void ort_piece_enqueue(ort_piece *piece, ort_piece_queue queue);
/* Removes and returns the first piece of a queue, or NULL if the queue is empty. */
ort_piece *ort_pieces_dequeue(ort_pieces *table, ort_piece_queue queue);

/* Whether the piece is in memory, being fetched or cached. On a node's disk, this also pins it. */
bool ort_piece_is_held(ort_piece *piece);
/* Write a piece to, or read part of it from, the cache or the node's disk. These two do not need the lock. */
bool ort_piece_store(ort_piece *piece);
bool ort_piece_load(const ort_piece *piece, ort_range part);
/* Drops a piece's bytes from memory and from the cache, after they have failed their checksum. */
void ort_piece_discard(ort_piece *piece);

/* Marks a piece as being fetched, allocates its bytes and tries to reserve disk space. False when out of memory. */
bool ort_piece_claim(ort_piece *piece);
/* Frees a piece's bytes in memory, unless they are being fetched or stored. */
void ort_piece_release(ort_piece *piece);
/* Keeps a piece's bytes in memory, and frees the oldest such pieces beyond ORTHANT_RESIDENT_BYTES. */
void ort_piece_make_resident(ort_piece *piece);
void ort_pieces_free(ort_pieces *table);
