#include "store/disk/table.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_EMPTIED = 4096 };

static int by_number(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

void ort_disk_table_init(ort_disk_table *table, uint64_t life) {
    *table = (ort_disk_table){.now = {life}};
    TAILQ_INIT(&table->idle);
    TAILQ_INIT(&table->pinned);
    TAILQ_INIT(&table->changed);
    TAILQ_INIT(&table->emptied);
}

static void free_object(void *item) {
    ort_held_object *object = item;
    for (size_t i = 0; i < ort_held_count(object); i++) free(ort_held_ranges(object)[i]);
    ort_buffer_free(&object->ranges);
    free(object);
}

void ort_disk_table_free(ort_disk_table *table) {
    tdestroy(table->objects, free_object);
    tdestroy(table->shards, free);
}

static void *find_item(void *const *tree, uint64_t number) {
    void **found = (void **)tfind(&number, tree, by_number);
    return found ? *found : NULL;
}

ort_held_object *ort_disk_table_object(const ort_disk_table *table, uint64_t number) {
    return find_item(&table->objects, number);
}

static size_t count_before(const ort_held_object *object, ort_extent extent) {
    size_t low = 0, high = ort_held_count(object);
    while (low < high) {
        size_t middle = (low + high) / 2;
        ort_extent held = ort_held_ranges(object)[middle]->extent;
        if (held.offset < extent.offset || (held.offset == extent.offset && held.size < extent.size)) low = middle + 1;
        else high = middle;
    }
    return low;
}

ort_held_range *ort_disk_table_find(const ort_disk_table *table, uint64_t number, ort_extent extent) {
    const ort_held_object *object = ort_disk_table_object(table, number);
    size_t place = object ? count_before(object, extent) : 0;
    ort_held_range *range = object && place < ort_held_count(object) ? ort_held_ranges(object)[place] : NULL;
    return range && range->extent.offset == extent.offset && range->extent.size == extent.size ? range : NULL;
}

ort_held_range *ort_disk_table_covering(const ort_disk_table *table, uint64_t number, uint64_t offset) {
    const ort_held_object *object = ort_disk_table_object(table, number);
    ort_held_range *best = NULL;
    uint64_t reach = offset;
    for (size_t i = object ? count_before(object, (ort_extent){offset, UINT64_MAX}) : 0; i--;) {
        ort_held_range *range = ort_held_ranges(object)[i];
        uint64_t end = range->extent.offset + range->extent.size;
        if (range->state != ORTHANT_BEING_WRITTEN && end > reach) best = range, reach = end;
    }
    return best;
}

/* Adds to the tree a zeroed item that starts with `number`. Returns NULL when out of memory. */
static void *add_item(void **tree, uint64_t number, size_t size) {
    uint64_t *item = calloc(1, size);
    if (item) *item = number;
    if (item && tsearch(item, tree, by_number)) return item;
    free(item);
    return NULL;
}

static void note_emptied(ort_disk_table *table, ort_held_shard *shard) {
    TAILQ_INSERT_TAIL(&table->emptied, shard, by_emptying);
    if (++table->emptied_count <= MOST_EMPTIED) return;
    ort_held_shard *oldest = TAILQ_FIRST(&table->emptied);
    table->emptied_count--;
    table->forgotten_change = oldest->change;
    TAILQ_REMOVE(&table->emptied, oldest, by_emptying);
    TAILQ_REMOVE(&table->changed, oldest, by_change);
    tdelete(oldest, &table->shards, by_number);
    free(oldest);
}

/* Updates a shard's bytes. When out of memory it skips the update, which only makes task placement worse. */
static void change_shard(ort_disk_table *table, uint64_t number, uint64_t gained, uint64_t lost) {
    ort_held_shard *shard = find_item(&table->shards, number);
    if (shard) {
        TAILQ_REMOVE(&table->changed, shard, by_change);
        if (!shard->bytes) {
            TAILQ_REMOVE(&table->emptied, shard, by_emptying);
            table->emptied_count--;
        }
    } else if (!(shard = add_item(&table->shards, number, sizeof *shard))) {
        return;
    }
    TAILQ_INSERT_TAIL(&table->changed, shard, by_change);
    shard->change = ++table->now.change;
    shard->bytes += gained - ORTHANT_MIN(lost, shard->bytes);
    if (!shard->bytes) note_emptied(table, shard);
}

static void remove_if_empty(ort_disk_table *table, ort_held_object *object) {
    if (ort_held_count(object)) return;
    tdelete(object, &table->objects, by_number);
    table->space -= ORTHANT_OBJECT_SPACE;
    free_object(object);
}

ort_held_range *ort_disk_table_add(ort_disk_table *table, uint64_t number, ort_extent extent) {
    ort_held_object *object = ort_disk_table_object(table, number);
    if (!object && !(object = add_item(&table->objects, number, sizeof *object))) return NULL;
    size_t count = ort_held_count(object), place = count_before(object, extent);
    if (!count) table->space += ORTHANT_OBJECT_SPACE;
    ort_held_range *range = malloc(sizeof *range);
    if (!range || !ort_buffer_extend(&object->ranges, sizeof(void *))) {
        free(range);
        remove_if_empty(table, object);
        return NULL;
    }
    ort_held_range **all = ort_held_ranges(object);
    memmove((void *)(all + place + 1), (void *)(all + place), (count - place) * sizeof(void *));
    *(all[place] = range) = (ort_held_range){object, extent};
    TAILQ_INSERT_TAIL(&table->idle, range, by_use);
    table->ranges++;
    table->space += ort_range_space(extent.size);
    table->idle_space += ort_range_space(extent.size);
    return range;
}

void ort_disk_table_set(ort_disk_table *table, ort_held_range *range, ort_held_state state) {
    uint64_t size = range->extent.size;
    uint64_t before = range->state == ORTHANT_BEING_WRITTEN ? 0 : size,
             after = state == ORTHANT_BEING_WRITTEN ? 0 : size;
    if (range->state == ORTHANT_WRITTEN) table->unsynced_bytes -= size;
    if (state == ORTHANT_WRITTEN) table->unsynced_bytes += size;
    range->state = state;
    table->bytes += after - before;
    if (after != before && range->shard) change_shard(table, range->shard, after, before);
}

static void leave_line(ort_disk_table *table, ort_held_range *range) {
    if (range->pins) {
        TAILQ_REMOVE(&table->pinned, range, by_use);
        table->pinned_bytes -= range->extent.size;
    } else {
        TAILQ_REMOVE(&table->idle, range, by_use);
        table->idle_space -= ort_range_space(range->extent.size);
    }
}

void ort_disk_table_remove(ort_disk_table *table, ort_held_range *range) {
    ort_held_object *object = range->object;
    ort_disk_table_set(table, range, ORTHANT_BEING_WRITTEN);
    leave_line(table, range);
    size_t place = count_before(object, range->extent);
    ort_held_range **all = ort_held_ranges(object);
    object->ranges.size -= sizeof(void *);
    memmove((void *)(all + place), (void *)(all + place + 1), (ort_held_count(object) - place) * sizeof(void *));
    table->ranges--;
    table->space -= ort_range_space(range->extent.size);
    range->object = NULL;
    if (!range->pins) free(range);
    remove_if_empty(table, object);
}

void ort_disk_table_pin(ort_disk_table *table, ort_held_range *range) {
    if (!range->pins) {
        leave_line(table, range);
        TAILQ_INSERT_TAIL(&table->pinned, range, by_use);
        table->pinned_bytes += range->extent.size;
    }
    range->pins++;
}

void ort_disk_table_unpin(ort_disk_table *table, ort_held_range *range) {
    if (range->pins == 1 && range->object) {
        leave_line(table, range);
        TAILQ_INSERT_TAIL(&table->idle, range, by_use);
        table->idle_space += ort_range_space(range->extent.size);
    }
    if (!--range->pins && !range->object) free(range);
}

bool ort_disk_table_report(const ort_disk_table *table, ort_disk_mark *mark, ort_buffer *out) {
    bool is_whole = mark->life != table->now.life || mark->change < table->forgotten_change;
    const ort_held_shard *shard;
    TAILQ_FOREACH_REVERSE(shard, &table->changed, ort_held_shards, by_change) {
        if (!is_whole && shard->change <= mark->change) break;
        if (!is_whole || shard->bytes)
            ort_buffer_add(out, &(ort_disk_holding){shard->number, shard->bytes}, sizeof(ort_disk_holding));
    }
    if (!out->failed) *mark = table->now;
    return is_whole;
}
