#include <string.h>
#include <sys/stat.h>

#include "store/disk/manager.h"
#include "store/disk/seals.h"
#include "store/object.h"

/* Takes the disk's lock, unless the task has ended. */
static bool enter(ort_disk_task *task) {
    if (task->has_ended) return false;
    pthread_mutex_lock(&task->disk->lock);
    if (!task->has_ended) return true;
    pthread_mutex_unlock(&task->disk->lock);
    return false;
}

static ort_held_range *find_written(const ort_disk *disk, uint64_t object, ort_extent extent) {
    ort_held_range *range = ort_disk_table_find(&disk->table, object, extent);
    return range && range->state != ORTHANT_BEING_WRITTEN ? range : NULL;
}

static bool pin(ort_disk_task *task, ort_held_range *range) {
    if (!range || task->has_ended) return false;
    ort_buffer_add(&task->pins, (void *)&range, sizeof(void *));
    if (!task->pins.failed) ort_disk_table_pin(&task->disk->table, range);
    return !task->pins.failed;
}

void ort_disk_list(ort_disk_task *task, const char *key, ort_buffer *out) {
    uint64_t number;
    if (!ort_object_of_key(key, &number) || !enter(task)) return;
    const ort_held_object *object = ort_disk_table_object(&task->disk->table, number);
    for (size_t i = 0; object && i < ort_held_count(object); i++) {
        const ort_held_range *range = ort_held_ranges(object)[i];
        if (range->state != ORTHANT_BEING_WRITTEN) ort_buffer_add(out, &range->extent, sizeof range->extent);
    }
    pthread_mutex_unlock(&task->disk->lock);
}

bool ort_disk_pin(ort_disk_task *task, const char *key, ort_extent held) {
    uint64_t object;
    if (!ort_object_of_key(key, &object) || !enter(task)) return false;
    bool pinned = pin(task, find_written(task->disk, object, held));
    pthread_mutex_unlock(&task->disk->lock);
    return pinned;
}

void ort_disk_discard(ort_disk_task *task, const char *key, ort_extent held) {
    uint64_t object;
    if (!ort_object_of_key(key, &object) || !enter(task)) return;
    ort_held_range *range = find_written(task->disk, object, held);
    if (range) ort_disk_reject(task->disk, range);
    pthread_mutex_unlock(&task->disk->lock);
}

bool ort_disk_read(ort_disk_task *task, const char *key, ort_extent held, ort_range part) {
    if (!task->has_ended && ort_cache_read(&task->disk->files, key, held, part)) return true;
    ort_disk_discard(task, key, held);
    return false;
}

/* The space to reserve for a range, including a folder in case it is the first of its object. */
static uint64_t room_for(uint64_t size) { return ort_range_space(size) + ORTHANT_OBJECT_SPACE; }

bool ort_disk_reserve(ort_disk_task *task, uint64_t size) {
    if (!enter(task)) return false;
    bool has_room = ort_disk_make_room(task->disk, room_for(size));
    if (has_room) task->disk->reserved += room_for(size);
    pthread_mutex_unlock(&task->disk->lock);
    return has_room;
}

void ort_disk_unreserve(ort_disk_task *task, uint64_t size) {
    pthread_mutex_lock(&task->disk->lock);
    task->disk->reserved -= room_for(size);
    pthread_mutex_unlock(&task->disk->lock);
}

/* Writes a range's file, releasing the disk's lock meanwhile. Returns 0 or an errno. */
static int write_file(ort_disk *disk, const ort_held_range *range, const void *bytes) {
    uint64_t object = range->object->number;
    if (mkdirat(disk->files.folder, ort_object_key(object).text, 0700) != 0 && errno != EEXIST) return errno;
    pthread_mutex_unlock(&disk->lock);
    int problem = ort_sealed_write(&disk->files, object, range->extent, range->shard, bytes) ? 0 : errno ? errno : EIO;
    pthread_mutex_lock(&disk->lock);
    return problem;
}

static bool write_range(ort_disk *disk, ort_held_range *range, uint64_t shard, const void *bytes) {
    range->shard = range->object->number & 1 ? shard : 0;
    ort_disk_table_pin(&disk->table, range);
    ort_disk_record(disk, ort_record_of(ORTHANT_RECORD_CACHING, range));
    int problem = write_file(disk, range, bytes);
    if (ort_disk_give_way(disk, problem, 2 * room_for(range->extent.size))) problem = write_file(disk, range, bytes);
    ort_disk_table_unpin(&disk->table, range);
    if (problem) {
        ort_disk_purge(disk, range);
        return false;
    }
    ort_disk_table_set(&disk->table, range, ORTHANT_WRITTEN);
    ort_disk_record(disk, ort_record_of(ORTHANT_RECORD_CACHED, range));
    return true;
}

/* Another task may have fetched the same range meanwhile. */
bool ort_disk_add(ort_disk_task *task, const char *key, ort_extent extent, const void *bytes) {
    ort_disk *disk = task->disk;
    uint64_t object;
    ort_held_range *range = NULL;
    pthread_mutex_lock(&disk->lock);
    disk->reserved -= room_for(extent.size);
    if (ort_object_of_key(key, &object)) {
        if (ort_disk_table_find(&disk->table, object, extent)) range = find_written(disk, object, extent);
        else if ((range = ort_disk_table_add(&disk->table, object, extent)) &&
                 !write_range(disk, range, task->work.shard, bytes))
            range = NULL;
    }
    bool pinned = pin(task, range);
    pthread_mutex_unlock(&disk->lock);
    return pinned;
}

/* Gives the end of the range that it read, or 0. */
static uint64_t load_covering(ort_disk *disk, uint64_t object, uint64_t offset, ort_buffer *bytes) {
    pthread_mutex_lock(&disk->lock);
    ort_held_range *range = ort_disk_table_covering(&disk->table, object, offset);
    if (range) ort_disk_table_pin(&disk->table, range);
    pthread_mutex_unlock(&disk->lock);
    if (!range) return 0;
    ort_extent extent = range->extent;
    bool is_sound = ort_sealed_read(&disk->files, object, extent, &(uint64_t){0}, bytes);
    pthread_mutex_lock(&disk->lock);
    if (!is_sound && !bytes->failed && range->object) ort_disk_reject(disk, range);
    ort_disk_table_unpin(&disk->table, range);
    pthread_mutex_unlock(&disk->lock);
    return is_sound ? extent.offset + extent.size : 0;
}

bool ort_disk_share(ort_disk *disk, const char *key, ort_range range) {
    uint64_t object;
    if (!ort_object_of_key(key, &object)) return false;
    ort_buffer bytes = {0};
    for (uint64_t end; range.size && (end = load_covering(disk, object, range.offset, &bytes));) {
        uint64_t size = ORTHANT_MIN(range.size, end - range.offset);
        memcpy(range.into, bytes.bytes + bytes.size - (end - range.offset), size);
        range = (ort_range){range.offset + size, range.size - size, (char *)range.into + size};
    }
    ort_buffer_free(&bytes);
    return !range.size;
}
