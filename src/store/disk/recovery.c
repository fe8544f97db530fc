/* Recovery trusts the folder's files over the log. The log only saves reading those that were synced and have not
 * changed since the last checkpoint. Every other file is kept if its checksum matches. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/threads.h"
#include "store/disk/manager.h"
#include "store/disk/seals.h"
#include "store/files.h"
#include "store/object.h"

/* Retry the lock, since a killed manager may be slow to drop it; but only briefly, since a worker tries each other
 * worker's folder on its machine before it reaches a free one. */
enum { LOCK_TRIES = 10, LOCK_PAUSE_MICROSECONDS = 10000 };

typedef struct recovery {
    ort_disk *disk;
    uint64_t checkpoint_time;
    int64_t open_tasks;
    bool lacks_memory;
} recovery;

static ort_held_range *take_in(recovery *self, uint64_t object, ort_extent extent) {
    ort_held_range *range = ort_disk_table_find(&self->disk->table, object, extent);
    if (!range) range = ort_disk_table_add(&self->disk->table, object, extent);
    self->lacks_memory |= !range;
    return range;
}

static void restate(ort_disk_table *table, ort_held_range *range, uint64_t shard, ort_held_state state) {
    ort_disk_table_set(table, range, ORTHANT_BEING_WRITTEN);
    range->shard = shard;
    ort_disk_table_set(table, range, state);
}

static void replay(void *context, const ort_log_record *record) {
    recovery *self = context;
    ort_disk_table *table = &self->disk->table;
    const uint64_t *numbers = record->numbers;
    ort_held_range *range;
    if (record->kind == ORTHANT_RECORD_CHECKPOINT) self->checkpoint_time = numbers[0];
    else if (record->kind < ORTHANT_RECORD_CACHING) self->open_tasks += record->kind == ORTHANT_RECORD_BEGIN ? 1 : -1;
    else if (!(range = take_in(self, numbers[0], (ort_extent){numbers[1], numbers[2]}))) return;
    else if (record->kind == ORTHANT_RECORD_PURGE) ort_disk_table_remove(table, range);
    else restate(table, range, numbers[3], (ort_held_state)(record->kind - ORTHANT_RECORD_CACHING));
}

/* Only names of our own making count, so a folder that holds other things too loses none of them. */
static void take_in_files(recovery *self) {
    ort_cache *files = &self->disk->files;
    DIR *listing = opendir(files->path);
    ort_buffer found = {0};
    for (const struct dirent *entry; listing && (entry = readdir(listing)); found.size = 0) {
        uint64_t object;
        if (!ort_object_of_key(entry->d_name, &object)) continue;
        ort_cache_list(files, entry->d_name, &found);
        for (size_t i = 0; i < found.size / sizeof(ort_extent); i++)
            take_in(self, object, ((ort_extent *)found.bytes)[i]);
        if (!found.size) ort_cache_remove_folder(files, entry->d_name);
    }
    if (listing) closedir(listing);
    self->lacks_memory |= found.failed;
    ort_buffer_free(&found);
}

static void judge_files(recovery *self) {
    ort_disk *disk = self->disk;
    ort_buffer bytes = {0};
    for (ort_held_range *range = TAILQ_FIRST(&disk->table.idle), *next; range && !bytes.failed; range = next) {
        next = TAILQ_NEXT(range, by_use);
        uint64_t object = range->object->number, time, shard;
        bool has_size = ort_sealed_time(&disk->files, object, range->extent, &time);
        if (has_size && range->state == ORTHANT_SYNCED && time <= self->checkpoint_time) continue;
        if (has_size && ort_sealed_read(&disk->files, object, range->extent, &shard, &bytes))
            restate(&disk->table, range, shard, ORTHANT_WRITTEN);
        else if (!bytes.failed) ort_disk_reject(disk, range);
    }
    self->lacks_memory |= bytes.failed;
    ort_buffer_free(&bytes);
}

static ort_status lock_folder(const ort_cache *files, ort_error *err) {
    for (int i = 0; flock(files->folder, LOCK_EX | LOCK_NB) != 0; i++, usleep(LOCK_PAUSE_MICROSECONDS)) {
        if (errno != EWOULDBLOCK)
            return ort_fail(err, ORTHANT_IO, "cannot lock the cache '%s': %s", files->path, ort_cause(errno));
        if (i == LOCK_TRIES)
            return ort_fail(err, ORTHANT_CONFLICT, "another worker is using the cache '%s'", files->path);
    }
    return ORTHANT_OK;
}

ort_status ort_disk_recover(ort_disk *disk, ort_error *err) {
    recovery self = {disk};
    ORTHANT_TRY(lock_folder(&disk->files, err));
    ort_disk_log_replay(disk->files.folder, replay, &self);
    take_in_files(&self);
    judge_files(&self);
    if (self.lacks_memory) return ort_no_memory(err);
    disk->tasks_cut_short = (uint64_t)ORTHANT_MAX(self.open_tasks, 0);
    ort_disk_make_room(disk, 0);
    if (ort_disk_force_checkpoint(disk) || ort_is_lack_of_space(errno)) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_IO, "cannot write '%s/%s': %s", disk->files.path, ORTHANT_DISK_LOG, ort_cause(errno));
}

/* Reopens the folder, recreating it if needed. The descriptor keeps its number, as readers use it without the lock. */
static bool return_to_folder(ort_cache *files) {
    ort_cache fresh = {-1};
    struct stat held, named;
    if (!ort_cache_enter(&fresh, files->path)) return false;
    bool is_ours = (fstat(files->folder, &held) == 0 && fstat(fresh.folder, &named) == 0 &&
                    held.st_ino == named.st_ino && held.st_dev == named.st_dev) ||
                   (flock(fresh.folder, LOCK_EX | LOCK_NB) == 0 && dup3(fresh.folder, files->folder, O_CLOEXEC) >= 0);
    close(fresh.folder);
    return is_ours;
}

static void reject_missing(ort_disk *disk, ort_held_range *range) {
    for (ort_held_range *next; range; range = next) {
        next = TAILQ_NEXT(range, by_use);
        if (range->state != ORTHANT_BEING_WRITTEN &&
            !ort_sealed_time(&disk->files, range->object->number, range->extent, &(uint64_t){0}))
            ort_disk_reject(disk, range);
    }
}

void ort_disk_heal(ort_disk *disk) {
    if (ort_seconds() < disk->next_try || ort_disk_log_is_in_place(&disk->log, disk->files.path)) return;
    bool is_ours = return_to_folder(&disk->files);
    reject_missing(disk, TAILQ_FIRST(&disk->table.idle));
    reject_missing(disk, TAILQ_FIRST(&disk->table.pinned));
    if (is_ours) ort_disk_checkpoint(disk);
    else disk->next_try = ort_seconds() + ORTHANT_DISK_RETRY_SECONDS;
}
