/* disk.h: the disk cache of a cluster node. It owns one folder of byte ranges fetched from stores, tracks them all, and
 * keeps the folder within a size limit. docs/internals/disks.md describes the folder and its log.
 *
 * Ownership: the caller closes each disk, after ending its tasks and stopping its server. Threads may share a disk. */
#pragma once

#include "store/store.h"

enum { ORTHANT_MIN_DISK_BYTES = 64 << 10, ORTHANT_MAX_PEERS = 16 /* per task */ };

typedef struct ort_disk ort_disk;
typedef struct ort_disk_task ort_disk_task;

/* Opens or creates the cache folder, and recovers from any crash. ORTHANT_CONFLICT if another process is using it. */
ORTHANT_MUST_USE ort_status ort_disk_open(const char *folder, uint64_t most_bytes, ort_disk **out, ort_error *err);
void ort_disk_close(ort_disk *disk); /* NULL is allowed */

typedef struct ort_disk_traffic {
    uint64_t local;        /* bytes read from ranges that the disk already held */
    uint64_t peer, origin; /* bytes of objects fetched from other nodes, and from the store itself */
} ort_disk_traffic;

/* Describes a task that will read through the disk. ort_disk_task_begin copies the strings. */
typedef struct ort_disk_work {
    uint64_t job, task;       /* numbers that identify the task in the log */
    const char *const *peers; /* URLs of other nodes' servers, which are asked in turn before the store */
    size_t peer_count;
    const char *token; /* the secret that those servers require */
    uint64_t shard;    /* identifies the task's rows, and labels the pack ranges that it caches; 0: none */
} ort_disk_work;

/* Begins a task. Until it ends, every store that this thread opens for reading is cached on the disk; close them before
 * ending it. The ranges that they use are pinned against eviction, and any that do not fit stay in memory. */
ORTHANT_MUST_USE ort_status ort_disk_task_begin(ort_disk *disk, const ort_disk_work *work, ort_disk_task **out,
                                                ort_error *err);
/* Ends the task: logs a commit or an abort, unpins its ranges (which stay cached), and returns its traffic. */
ort_disk_traffic ort_disk_task_end(ort_disk_task *task, bool committed);
/* Sets this thread's current task (may be NULL) and returns the previous one, so that other threads can open stores. */
ort_disk_task *ort_disk_task_swap(ort_disk_task *task);

typedef struct ort_disk_holding {
    uint64_t shard, bytes; /* the bytes cached for a shard (a task's rows); 0 if none are left */
} ort_disk_holding;

/* A position in a disk's history of changes, up to which a reader has had reports. Zeroed, it is before the start. */
typedef struct ort_disk_mark {
    uint64_t life, change;
} ort_disk_mark;

/* Appends an ort_disk_holding for each shard that changed after `*mark`, and advances the mark. Returns true if it had
 * to list every shard instead; such a report replaces all earlier ones. */
bool ort_disk_report(ort_disk *disk, ort_disk_mark *mark, ort_buffer *out);

typedef struct ort_disk_state {
    uint64_t most_bytes, used_bytes; /* `used_bytes` includes reservations, the log and the folders */
    uint64_t held_bytes, pinned_bytes, ranges;
    /* The counters below start when the disk is opened. */
    uint64_t evicted, damaged; /* ranges evicted, and ranges dropped as incomplete, corrupt or missing */
    uint64_t tasks_cut_short;  /* tasks that were running at the last crash */
} ort_disk_state;

ort_disk_state ort_disk_state_of(ort_disk *disk);
