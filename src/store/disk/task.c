/* A task's begin and end. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/disk/manager.h"
#include "store/disk/seals.h"

/* Sync the cached files once this many bytes are unsynced, to limit what a recovery has to read. */
enum { MOST_UNSYNCED_BYTES = 256 << 20 };

static _Thread_local ort_disk_task *current;

ort_disk_task *ort_disk_task_swap(ort_disk_task *task) {
    ort_disk_task *before = current;
    current = task;
    return before;
}

bool ort_disk_task_is_running(void) { return current; }

ort_disk_task *ort_disk_task_join(void) {
    if (current) current->owners++;
    return current;
}

void ort_disk_task_leave(ort_disk_task *task) {
    if (!task || --task->owners) return;
    ort_arena_free(&task->arena);
    free(task);
}

const ort_disk_work *ort_disk_task_work(const ort_disk_task *task) { return &task->work; }

void ort_disk_task_count(ort_disk_task *task, ort_source_of_bytes source, uint64_t bytes) {
    task->traffic[source] += bytes;
}

static bool copy_work(ort_disk_task *task, const ort_disk_work *work) {
    size_t count = ORTHANT_MIN(work->peer_count, (size_t)ORTHANT_MAX_PEERS);
    const char **peers = (const char **)ort_arena_zeroed(&task->arena, count * sizeof *peers);
    const char *token = work->token ? work->token : "";
    task->work = (ort_disk_work){
        work->job, work->task, peers, count, ort_arena_text(&task->arena, token, strlen(token)), work->shard};
    for (size_t i = 0; peers && i < count; i++)
        if (!(peers[i] = ort_arena_text(&task->arena, work->peers[i], strlen(work->peers[i])))) return false;
    return peers && task->work.token;
}

ort_status ort_disk_task_begin(ort_disk *disk, const ort_disk_work *work, ort_disk_task **out, ort_error *err) {
    ort_disk_task *task = malloc(sizeof *task);
    if (task) *task = (ort_disk_task){disk, .owners = 1};
    if (!task || !copy_work(task, work)) {
        ort_disk_task_leave(task);
        return ort_no_memory(err);
    }
    pthread_mutex_lock(&disk->lock);
    ort_disk_heal(disk);
    LIST_INSERT_HEAD(&disk->tasks, task, running);
    ort_disk_record(disk, (ort_log_record){ORTHANT_RECORD_BEGIN, {work->job, work->task}});
    pthread_mutex_unlock(&disk->lock);
    *out = current = task;
    return ORTHANT_OK;
}

/* Syncs the unpinned ranges. Call it with the lock, which it releases while each file is synced. */
static void sync_ranges(ort_disk *disk) {
    ort_buffer unsynced = {0};
    ort_held_range *range;
    disk->is_syncing = true;
    TAILQ_FOREACH(range, &disk->table.idle, by_use) {
        if (range->state != ORTHANT_WRITTEN) continue;
        ort_buffer_add_u64(&unsynced, range->object->number);
        ort_buffer_add(&unsynced, &range->extent, sizeof range->extent);
    }
    for (ort_cursor at = ort_cursor_over(&unsynced); at.left && !unsynced.failed;) {
        uint64_t object = ort_cursor_u64(&at), offset = ort_cursor_u64(&at);
        ort_extent extent = {offset, ort_cursor_u64(&at)};
        pthread_mutex_unlock(&disk->lock);
        bool synced = ort_sealed_sync(&disk->files, object, extent);
        pthread_mutex_lock(&disk->lock);
        range = ort_disk_table_find(&disk->table, object, extent);
        if (synced && range && range->state == ORTHANT_WRITTEN) ort_disk_table_set(&disk->table, range, ORTHANT_SYNCED);
    }
    ort_buffer_free(&unsynced);
    ort_disk_force_checkpoint(disk);
    disk->is_syncing = false;
}

ort_disk_traffic ort_disk_task_end(ort_disk_task *task, bool committed) {
    ort_disk *disk = task->disk;
    pthread_mutex_lock(&disk->lock);
    task->has_ended = true;
    for (size_t i = 0; i < task->pins.size / sizeof(void *); i++)
        ort_disk_table_unpin(&disk->table, ((ort_held_range **)task->pins.bytes)[i]);
    ort_buffer_free(&task->pins);
    LIST_REMOVE(task, running);
    ort_disk_heal(disk);
    ort_disk_record(disk, (ort_log_record){committed ? ORTHANT_RECORD_COMMIT : ORTHANT_RECORD_ABORT,
                                           {task->work.job, task->work.task}});
    if (disk->table.unsynced_bytes > MOST_UNSYNCED_BYTES && !disk->is_syncing) sync_ranges(disk);
    int log = fcntl(disk->log.fd, F_DUPFD_CLOEXEC, 0);
    pthread_mutex_unlock(&disk->lock);
    if (log >= 0) fdatasync(log), close(log);
    ort_disk_traffic traffic = {task->traffic[ORTHANT_FROM_DISK], task->traffic[ORTHANT_FROM_PEER],
                                task->traffic[ORTHANT_FROM_ORIGIN]};
    if (current == task) current = NULL;
    ort_disk_task_leave(task);
    return traffic;
}
