/* table.h: the in-memory table of the ranges in a node's disk cache, by object and by last use, with the total bytes of
 * each shard (the rows of one task). The caller must hold a lock around every call. */
#pragma once

#include <sys/queue.h>

#include "store/disk/disk.h"
#include "store/remote/cache.h"

typedef enum ort_held_state {
    ORTHANT_BEING_WRITTEN,
    ORTHANT_WRITTEN, /* written but not synced, so a power cut may still damage it */
    ORTHANT_SYNCED,
} ort_held_state;

typedef struct ort_held_range {
    struct ort_held_object *object; /* NULL once removed from the table; the last unpin then frees the range */
    ort_extent extent;
    uint64_t shard;
    ort_held_state state;
    size_t pins;
    TAILQ_ENTRY(ort_held_range) by_use;
} ort_held_range;

typedef struct ort_held_object {
    uint64_t number;
    ort_buffer ranges; /* pointers to its ranges, sorted by offset and then size; they may overlap */
} ort_held_object;

typedef struct ort_held_shard {
    uint64_t number, bytes, change;
    TAILQ_ENTRY(ort_held_shard) by_change, by_emptying;
} ort_held_shard;

typedef struct ort_disk_table {
    void *objects, *shards;                              /* tsearch trees, keyed by number */
    TAILQ_HEAD(, ort_held_range) idle, pinned;           /* ranges, least recently used first */
    TAILQ_HEAD(ort_held_shards, ort_held_shard) changed; /* shards, least recently changed first */
    TAILQ_HEAD(, ort_held_shard) emptied;                /* shards with no bytes left, kept for reports */
    size_t emptied_count;
    ort_disk_mark now;
    uint64_t forgotten_change; /* a reader whose mark is before this change needs a full report */
    uint64_t ranges, bytes, pinned_bytes, unsynced_bytes;
    uint64_t space, idle_space; /* disk space of all ranges and of unpinned ones, with overheads */
} ort_disk_table;

enum { ORTHANT_SEAL_BYTES = 16, ORTHANT_OBJECT_SPACE = ORTHANT_BLOCK_BYTES };

/* Returns the disk space that a range takes: its file in whole blocks, its directory entry and its log lines. */
static inline uint64_t ort_range_space(uint64_t size) { return ort_block_space(size + ORTHANT_SEAL_BYTES) + 320; }

void ort_disk_table_init(ort_disk_table *table, uint64_t life);
/* Frees the table. No range may still be pinned. */
void ort_disk_table_free(ort_disk_table *table);

/* Look up an object by number, or a range by its exact extent. Both return NULL if it is not cached. */
ort_held_object *ort_disk_table_object(const ort_disk_table *table, uint64_t number);
ort_held_range *ort_disk_table_find(const ort_disk_table *table, uint64_t object, ort_extent extent);
/* Returns the fully written range that holds the byte at `offset` and extends furthest beyond it, or NULL. */
ort_held_range *ort_disk_table_covering(const ort_disk_table *table, uint64_t object, uint64_t offset);

static inline size_t ort_held_count(const ort_held_object *object) { return object->ranges.size / sizeof(void *); }
static inline ort_held_range **ort_held_ranges(const ort_held_object *object) {
    return (ort_held_range **)object->ranges.bytes;
}

/* Adds a range that is not yet in the table, or returns NULL when out of memory. The range starts as
 * ORTHANT_BEING_WRITTEN, and its shard may be set only in that state. */
ort_held_range *ort_disk_table_add(ort_disk_table *table, uint64_t object, ort_extent extent);
void ort_disk_table_set(ort_disk_table *table, ort_held_range *range, ort_held_state state);
void ort_disk_table_remove(ort_disk_table *table, ort_held_range *range);

void ort_disk_table_pin(ort_disk_table *table, ort_held_range *range);
void ort_disk_table_unpin(ort_disk_table *table, ort_held_range *range);

/* Appends an ort_disk_holding for each shard changed since `*mark`, and advances that. True if it listed all shards. */
bool ort_disk_table_report(const ort_disk_table *table, ort_disk_mark *mark, ort_buffer *out);
