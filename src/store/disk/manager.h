/* manager.h: the inside of a disk, for the files of this folder. Every function here is called with its lock. */
#pragma once

#include <pthread.h>

#include <errno.h>

#include "base/arena.h"
#include "store/disk/log.h"
#include "store/disk/table.h"
#include "store/disk/use.h"

struct ort_disk_task {
    ort_disk *disk;
    ort_disk_work work; /* with a copy of its text */
    ort_arena arena;
    atomic_size_t owners; /* whoever began it, and each store */
    atomic_bool has_ended;
    atomic_uint_least64_t traffic[ORTHANT_SOURCES];
    ort_buffer pins; /* of ranges */
    LIST_ENTRY(ort_disk_task) running;
};

struct ort_disk {
    ort_cache files; /* the folder, which is locked */
    pthread_mutex_t lock;
    ort_disk_table table;
    ort_disk_log log;
    LIST_HEAD(, ort_disk_task) tasks;
    uint64_t reserved;
    uint64_t evicted, damaged, tasks_cut_short;
    bool is_syncing;
    double next_try; /* at a checkpoint, after one has failed: each goes through the whole table */
};

static inline ort_record ort_record_of(ort_record_kind kind, const ort_held_range *range) {
    return (ort_record){kind, {range->object->number, range->extent.offset, range->extent.size, range->shard}};
}

enum { ORTHANT_DISK_RETRY_SECONDS = 10 };

/* For a change that has been made. It takes a checkpoint if the log has outgrown its share of the disk. */
void ort_disk_record(ort_disk *disk, ort_record record);
/* Starts the log afresh, from the table and the running tasks. On failure, errno says why. */
bool ort_disk_checkpoint(ort_disk *disk);

/* Removes a range from the table and the folder. */
void ort_disk_purge(ort_disk *disk, ort_held_range *range);
/* The same, for one that has proved torn, corrupt or gone. */
void ort_disk_reject(ort_disk *disk, ort_held_range *range);
/* Evicts until `space` more will fit. If the pins do not leave that much, it evicts nothing. */
bool ort_disk_make_room(ort_disk *disk, uint64_t space);

static inline bool ort_is_lack_of_space(int problem) { return problem == ENOSPC || problem == EDQUOT; }
/* After a write that failed with this errno. If the file system is full before the folder is, it evicts about `space`.
 * Says whether the write is worth another try. */
bool ort_disk_give_way(ort_disk *disk, int problem, uint64_t space);
/* A checkpoint that evicts for its own room if it must. */
bool ort_disk_force_checkpoint(ort_disk *disk);

/* Fills the empty table from the log and the folder. */
ORTHANT_MUST_USE ort_status ort_disk_recover(ort_disk *disk, ort_error *err);
/* Notices a folder that was wiped or replaced while it was in use, and carries on with what is left. While the
 * folder cannot be made anew, nothing can be stored. */
void ort_disk_heal(ort_disk *disk);
