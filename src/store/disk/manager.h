/* manager.h: internals of a node's disk cache, shared within this folder. Call every function with the disk's lock. */
#pragma once

#include <pthread.h>

#include <errno.h>

#include "base/arena.h"
#include "store/disk/log.h"
#include "store/disk/table.h"
#include "store/disk/use.h"

struct ort_disk_task {
    ort_disk *disk;
    ort_disk_work work; /* its strings are copies in `arena` */
    ort_arena arena;
    atomic_size_t owners; /* reference count: one for whoever began the task, and one for each store */
    atomic_bool has_ended;
    atomic_uint_least64_t traffic[ORTHANT_SOURCES];
    ort_buffer pins; /* pointers to the ranges that the task has pinned */
    LIST_ENTRY(ort_disk_task) running;
};

struct ort_disk {
    ort_cache files; /* the cache folder, locked against other processes */
    pthread_mutex_t lock;
    ort_disk_table table;
    ort_disk_log log;
    LIST_HEAD(, ort_disk_task) tasks;
    uint64_t reserved;
    uint64_t evicted, damaged, tasks_cut_short;
    bool is_syncing;
    double next_try; /* after a failed checkpoint, the time before which no other is tried */
};

static inline ort_log_record ort_record_of(ort_record_kind kind, const ort_held_range *range) {
    return (ort_log_record){kind, {range->object->number, range->extent.offset, range->extent.size, range->shard}};
}

enum { ORTHANT_DISK_RETRY_SECONDS = 10 };

/* Logs a change that has already been made. If the log has grown too large, it writes a checkpoint instead. */
void ort_disk_record(ort_disk *disk, ort_log_record record);
/* Replaces the log with a snapshot of the cached ranges and the running tasks. On failure, errno says why. */
bool ort_disk_checkpoint(ort_disk *disk);

/* Removes a range from the table and the folder. */
void ort_disk_purge(ort_disk *disk, ort_held_range *range);
/* Purges a range that is incomplete, corrupt or missing, and counts it as damaged. */
void ort_disk_reject(ort_disk *disk, ort_held_range *range);
/* Evicts ranges until `space` more bytes fit. If pinned ranges make that impossible, evicts none and returns false. */
bool ort_disk_make_room(ort_disk *disk, uint64_t space);

static inline bool ort_is_lack_of_space(int problem) { return problem == ENOSPC || problem == EDQUOT; }
/* Handles a write that failed with the errno `problem`. If the file system is full, it evicts about `space` bytes.
 * Returns whether to try the write again. */
bool ort_disk_give_way(ort_disk *disk, int problem, uint64_t space);
/* Writes a checkpoint, evicting ranges if the file system has no room for it. */
bool ort_disk_force_checkpoint(ort_disk *disk);

/* Locks the folder, and rebuilds the empty table of ranges from the log and the files that are there. */
ORTHANT_MUST_USE ort_status ort_disk_recover(ort_disk *disk, ort_error *err);
/* If the folder was wiped or replaced while in use, tries to recreate it, and forgets the missing ranges. */
void ort_disk_heal(ort_disk *disk);
