/* use.h: the functions through which stores and the node's server use a node's disk cache. Only immutable objects are
 * cached. Once a task has ended, its lookups find nothing and it can add nothing. */
#pragma once

#include "store/disk/disk.h"
#include "store/remote/cache.h"

typedef enum ort_source_of_bytes {
    ORTHANT_FROM_DISK,
    ORTHANT_FROM_PEER,
    ORTHANT_FROM_ORIGIN,
    ORTHANT_SOURCES,
} ort_source_of_bytes;

/* Whether this thread has a current disk task. */
bool ort_disk_task_is_running(void);
/* Returns a new reference to this thread's task, or NULL if it has none. Release it with ort_disk_task_leave. */
ort_disk_task *ort_disk_task_join(void);
void ort_disk_task_leave(ort_disk_task *task); /* NULL is allowed */
const ort_disk_work *ort_disk_task_work(const ort_disk_task *task);
void ort_disk_task_count(ort_disk_task *task, ort_source_of_bytes source, uint64_t bytes);

/* Appends an ort_extent to `out` for each cached range of the object `key`. */
void ort_disk_list(ort_disk_task *task, const char *key, ort_buffer *out);
/* Protects a cached range from eviction until the task ends. Returns false if it is no longer cached. */
bool ort_disk_pin(ort_disk_task *task, const char *key, ort_extent held);
/* Reads `part`, which lies within the pinned range `held`. Returns false if the range's file has vanished anyway. */
bool ort_disk_read(ort_disk_task *task, const char *key, ort_extent held, ort_range part);
/* Removes a cached range whose bytes have failed their checksum. */
void ort_disk_discard(ort_disk_task *task, const char *key, ort_extent held);

/* Reserves disk space for one range. After success, call either ort_disk_unreserve or ort_disk_add. */
bool ort_disk_reserve(ort_disk_task *task, uint64_t size);
void ort_disk_unreserve(ort_disk_task *task, uint64_t size);
/* Stores a range in space reserved earlier, and pins it. Returns false if it could not be stored. */
bool ort_disk_add(ort_disk_task *task, const char *key, ort_extent extent, const void *bytes);

/* Reads a range for another node, verifying the cached files. Returns false unless they cover all of it. */
bool ort_disk_share(ort_disk *disk, const char *key, ort_range range);
