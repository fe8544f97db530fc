/* The folder as a whole: opening it, its space, and its log. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/threads.h"
#include "store/disk/manager.h"
#include "store/object.h"

/* How far the log may grow beyond twice what a checkpoint takes. */
static uint64_t log_slack(const ort_disk *disk) {
    return ORTHANT_MIN(ORTHANT_MAX(disk->files.most_bytes >> 10, (uint64_t)ORTHANT_BLOCK_BYTES), (uint64_t)1 << 20);
}

/* The folder itself, and the log and its draft, have a block each at least. */
static uint64_t used_space(const ort_disk *disk) {
    return disk->table.space + disk->reserved + log_slack(disk) + (uint64_t)3 * ORTHANT_BLOCK_BYTES;
}

static void print_ranges(const ort_held_range *range, ort_buffer *lines) {
    for (; range; range = TAILQ_NEXT(range, by_use)) {
        ort_log_record record = ort_record_of((ort_record_kind)(ORTHANT_RECORD_CACHING + range->state), range);
        ort_record_print(&record, lines);
    }
}

bool ort_disk_checkpoint(ort_disk *disk) {
    ort_buffer lines = {0};
    ort_record_print(&(ort_log_record){ORTHANT_RECORD_CHECKPOINT, {ort_wall_milliseconds()}}, &lines);
    for (const ort_disk_task *task = LIST_FIRST(&disk->tasks); task; task = LIST_NEXT(task, running))
        ort_record_print(&(ort_log_record){ORTHANT_RECORD_BEGIN, {task->work.job, task->work.task}}, &lines);
    print_ranges(TAILQ_FIRST(&disk->table.idle), &lines);
    print_ranges(TAILQ_FIRST(&disk->table.pinned), &lines);
    bool done = ort_disk_log_restart(&disk->log, disk->files.folder, &lines);
    ort_buffer_free(&lines);
    disk->next_try = done ? 0 : ort_seconds() + ORTHANT_DISK_RETRY_SECONDS;
    return done;
}

void ort_disk_record(ort_disk *disk, ort_log_record record) {
    if (disk->log.bytes < 2 * disk->table.ranges * ORTHANT_LONGEST_RECORD + log_slack(disk))
        ort_disk_log_add(&disk->log, &record);
    else if (ort_seconds() >= disk->next_try) ort_disk_checkpoint(disk);
}

void ort_disk_purge(ort_disk *disk, ort_held_range *range) {
    ort_log_record record = ort_record_of(ORTHANT_RECORD_PURGE, range);
    ort_key key = ort_object_key(range->object->number);
    ort_cache_remove(&disk->files, key.text, range->extent);
    if (ort_held_count(range->object) == 1) ort_cache_remove_folder(&disk->files, key.text);
    ort_disk_table_remove(&disk->table, range);
    ort_disk_record(disk, record);
}

void ort_disk_reject(ort_disk *disk, ort_held_range *range) {
    disk->damaged++;
    ort_disk_purge(disk, range);
}

bool ort_disk_make_room(ort_disk *disk, uint64_t space) {
    uint64_t most = disk->files.most_bytes;
    bool has_pins = !TAILQ_EMPTY(&disk->table.pinned);
    if (space > most || used_space(disk) - (has_pins ? disk->table.idle_space : disk->table.space) > most - space)
        return false;
    for (; used_space(disk) > most - space; disk->evicted++) ort_disk_purge(disk, TAILQ_FIRST(&disk->table.idle));
    return true;
}

bool ort_disk_give_way(ort_disk *disk, int problem, uint64_t space) {
    if (!ort_is_lack_of_space(problem) || TAILQ_EMPTY(&disk->table.idle)) return false;
    for (uint64_t before = disk->table.space; before - disk->table.space < space && !TAILQ_EMPTY(&disk->table.idle);
         disk->evicted++)
        ort_disk_purge(disk, TAILQ_FIRST(&disk->table.idle));
    return true;
}

bool ort_disk_force_checkpoint(ort_disk *disk) {
    while (!ort_disk_checkpoint(disk))
        if (!ort_disk_give_way(disk, errno, disk->table.ranges * ORTHANT_LONGEST_RECORD + log_slack(disk)))
            return false;
    return true;
}

ort_status ort_disk_open(const char *folder, uint64_t most_bytes, ort_disk **out, ort_error *err) {
    uint64_t life;
    if (most_bytes < ORTHANT_MIN_DISK_BYTES)
        return ort_fail(err, ORTHANT_INVALID, "a node's cache needs at least %dK", ORTHANT_MIN_DISK_BYTES >> 10);
    ORTHANT_TRY(ort_random_number(&life, err));
    ort_disk *disk = malloc(sizeof *disk);
    if (!disk) return ort_no_memory(err);
    *disk = (ort_disk){{-1, most_bytes, .is_managed = true}, PTHREAD_MUTEX_INITIALIZER, .log = {-1}};
    ort_disk_table_init(&disk->table, life | 1);
    ort_status status =
        ort_cache_enter(&disk->files, folder)
            ? ort_disk_recover(disk, err)
            : ort_fail(err, ORTHANT_IO, "cannot use '%s' as a cache: %s", folder, ort_cache_problem(errno));
    if (status == ORTHANT_OK) *out = disk;
    else ort_disk_close(disk);
    return status;
}

/* The checkpoint keeps the order of use, which the other lines do not tell. */
void ort_disk_close(ort_disk *disk) {
    if (!disk) return;
    if (disk->log.fd >= 0) ort_disk_checkpoint(disk), close(disk->log.fd);
    ort_disk_table_free(&disk->table);
    ort_cache_close(&disk->files);
    free(disk);
}

bool ort_disk_report(ort_disk *disk, ort_disk_mark *mark, ort_buffer *out) {
    pthread_mutex_lock(&disk->lock);
    ort_disk_heal(disk);
    bool is_whole = ort_disk_table_report(&disk->table, mark, out);
    pthread_mutex_unlock(&disk->lock);
    return is_whole;
}

ort_disk_state ort_disk_state_of(ort_disk *disk) {
    pthread_mutex_lock(&disk->lock);
    const ort_disk_table *table = &disk->table;
    ort_disk_state state = {disk->files.most_bytes, used_space(disk), table->bytes,  table->pinned_bytes,
                            table->ranges,          disk->evicted,    disk->damaged, disk->tasks_cut_short};
    pthread_mutex_unlock(&disk->lock);
    return state;
}
