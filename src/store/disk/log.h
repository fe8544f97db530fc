/* log.h: the log of a node's disk cache: checksummed text lines, listed in docs/internals/disks.md. Not thread-safe. */
#pragma once

#include "base/buffer.h"

#define ORTHANT_DISK_LOG "log"

enum { ORTHANT_LONGEST_RECORD = 88 };

typedef enum ort_record_kind {
    /* A checkpoint records the time. */
    ORTHANT_RECORD_CHECKPOINT,
    /* These three record a job and a task. */
    ORTHANT_RECORD_BEGIN,
    ORTHANT_RECORD_COMMIT,
    ORTHANT_RECORD_ABORT,
    /* These four record a range's object, offset, size and shard. The first three match the order of ort_held_state. */
    ORTHANT_RECORD_CACHING,
    ORTHANT_RECORD_CACHED,
    ORTHANT_RECORD_SYNCED,
    ORTHANT_RECORD_PURGE,
    ORTHANT_RECORD_KINDS,
} ort_record_kind;

typedef struct ort_log_record {
    ort_record_kind kind;
    uint64_t numbers[4];
} ort_log_record;

typedef struct ort_disk_log {
    int fd; /* -1 before the first checkpoint */
    uint64_t bytes;
} ort_disk_log;

void ort_record_print(const ort_log_record *record, ort_buffer *lines);

/* Calls `visit` for each valid line of the log in `folder`, if there is a log. */
void ort_disk_log_replay(int folder, void (*visit)(void *context, const ort_log_record *), void *context);
/* Durably replaces the log with `lines`. On failure the old log stays in use, and errno says why. */
bool ort_disk_log_restart(ort_disk_log *log, int folder, const ort_buffer *lines);
/* Appends a record without syncing. Losing it only makes the next recovery slower. */
void ort_disk_log_add(ort_disk_log *log, const ort_log_record *record);
/* Returns false if the log's file has been removed, replaced or truncated. */
bool ort_disk_log_is_in_place(const ort_disk_log *log, const char *folder);
