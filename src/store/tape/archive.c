#include <stdlib.h>
#include <string.h>

#include "store/backend.h"
#include "store/disk/use.h"
#include "store/tape/state.h"

ort_status ort_archive_attach(ort_store *store, const ort_ref *catalogue, ort_catalogue_finder find, unsigned flags,
                              ort_error *err) {
    if (!(store->archive = malloc(sizeof *store->archive))) return ort_no_memory(err);
    *store->archive =
        (ort_archive){store, find, flags, ort_disk_task_join(), PTHREAD_MUTEX_INITIALIZER, *catalogue, .ledger = {-1}};
    store->has_tape = catalogue->size;
    return ORTHANT_OK;
}

void ort_archive_close(ort_archive *self) {
    if (!self) return;
    ort_store_close(self->front);
    ort_recall_let_go(self);
    ort_ledger_close(&self->ledger);
    ort_tape_driver_close(self->driver);
    for (ort_taped *pack = self->packs; pack; pack = pack->next) ort_buffer_free(&pack->hints);
    ort_buffer_free(&self->active);
    ort_hashset_free(&self->by_object);
    ort_arena_free(&self->arena);
    ort_catalogue_free(&self->catalogue);
    ort_disk_task_leave(self->task);
    free(self);
}

/* Whether the head now names another catalogue, which then takes the place of this one. */
static bool catch_up(ort_archive *self) {
    ort_ref newest;
    if (self->find(self->store, &newest, &(ort_error){0}) != ORTHANT_OK || !newest.size ||
        ort_ref_equal(&newest, &self->ref))
        return false;
    self->ref = newest;
    self->is_loaded = false;
    self->store->has_tape = true;
    return true;
}

/* A gc may have removed a catalogue that has been replaced. */
static ort_status load(ort_archive *self, ort_error *err) {
    ort_status status;
    do {
        ort_catalogue_free(&self->catalogue);
        status = ort_catalogue_load(self->store, &self->ref, &self->catalogue, err);
    } while (status == ORTHANT_NOT_FOUND && catch_up(self));
    self->is_loaded = status == ORTHANT_OK;
    if (self->is_loaded && self->ref.size && !ort_is_archive_folder(self->catalogue.location))
        self->store->has_distant_tape = true;
    return status;
}

ort_status ort_archive_look_up(ort_archive *self, uint64_t object, const ort_archived_pack **out, ort_error *err) {
    if (!self->is_loaded) ORTHANT_TRY(load(self, err));
    *out = ort_catalogue_find(&self->catalogue, object);
    return ORTHANT_OK;
}

ort_taped *ort_archive_pack(ort_archive *self, const ort_archived_pack *facts) {
    ort_taped *pack = (ort_taped *)ort_hashset_next(&self->by_object, facts->object, &(size_t){0});
    if (pack) return pack;
    if (!(pack = ort_arena_zeroed(&self->arena, sizeof *pack)) ||
        !ort_hashset_add(&self->by_object, facts->object, (uintptr_t)pack))
        return NULL;
    *pack = (ort_taped){self, {facts->object, facts->size, facts->sequence, facts->family}, .next = self->packs};
    return self->packs = pack;
}

ort_status ort_archive_open_front(const char *location, unsigned flags, ort_store **out, ort_error *err) {
    if (!ort_is_archive_folder(location)) return ort_store_open(location, flags, out, err);
    ort_store *folder;
    ort_status status = ort_directory_open(location, flags | ORTHANT_STORE_COLLECTION, &folder, err);
    if (status != ORTHANT_OK) return ort_wrap(err, ORTHANT_IO, "its archive on tape");
    if (!flags && ort_disk_task_is_running()) return ort_remote_open_over(folder, out, err);
    *out = folder;
    return ORTHANT_OK;
}

static ort_status open_front(ort_archive *self, ort_error *err) {
    if (self->front) return ORTHANT_OK;
    ort_disk_task *before = ort_disk_task_swap(self->task);
    ort_status status =
        ort_archive_open_front(self->catalogue.location, self->flags & ORTHANT_STORE_UNCACHED, &self->front, err);
    ort_disk_task_swap(before);
    return status;
}

static bool is_cached(ort_archive *self, uint64_t object, ort_range range) {
    bool may_be = !(self->flags & ORTHANT_STORE_UNCACHED) && (self->task || self->store->has_distant_tape);
    return may_be && open_front(self, &(ort_error){0}) == ORTHANT_OK && self->front->calls->holds &&
           self->front->calls->holds(self->front, ort_object_key(object).text, range);
}

static ort_status find(ort_archive *self, const ort_ref *ref, ort_taped **out, ort_error *err) {
    const ort_archived_pack *facts;
    ORTHANT_TRY(ort_archive_look_up(self, ref->object, &facts, err));
    if (!facts || (ref->size && (ort_kept_part_of(facts, ref->offset, ref->size) ||
                                 is_cached(self, ref->object, (ort_range){ref->offset, ref->size}))))
        return ORTHANT_OK;
    return (*out = ort_archive_pack(self, facts)) ? ORTHANT_OK : ort_no_memory(err);
}

ort_status ort_tape_find(ort_store *store, const ort_ref *ref, ort_taped **out, ort_error *err) {
    *out = NULL;
    if (!store->has_tape || !(ref->object & 1)) return ORTHANT_OK;
    pthread_mutex_lock(&store->archive->lock);
    ort_status status = find(store->archive, ref, out, err);
    pthread_mutex_unlock(&store->archive->lock);
    return status;
}

/* Reads ahead for an unplanned read by also wanting the next packs of the same column, as long as at least half of
 * those recalled have been read. A scan then takes few requests, and no reader recalls twice what it needs. */
static void guess(ort_archive *self, const ort_archived_pack *facts) {
    ort_family_record *record = &self->families[facts->family];
    const ort_archived_pack *end = ort_catalogue_at(&self->catalogue, ort_catalogue_count(&self->catalogue));
    record->asked++, record->read++;
    for (const ort_archived_pack *next = facts + 1; next < end && record->asked + 1 < 2 * record->read; next++) {
        ort_taped *pack = next->family == facts->family ? ort_archive_pack(self, next) : NULL;
        if (!pack || pack->wants) continue;
        ort_recall_want(pack);
        pack->is_guessed = true;
        record->asked++;
    }
}

/* Recalls a pack and waits for it. It keeps the lock, since other readers would have to wait for the same tape. */
static ort_status bring(ort_archive *self, const ort_archived_pack *facts, ort_error *err) {
    ort_taped *pack = ort_archive_pack(self, facts);
    if (!pack) return ort_no_memory(err);
    if (!pack->wants) {
        ort_recall_want(pack);
        guess(self, facts);
    }
    self->families[facts->family].read += pack->is_guessed;
    pack->is_guessed = false;
    while (pack->phase != ORTHANT_ARRIVED) {
        ORTHANT_TRY(pack->phase == ORTHANT_NOT_ASKED ? ort_recall_start(self, err) : ort_tape_nap(err));
        ORTHANT_TRY(ort_recall_poll(self, err));
    }
    return open_front(self, err);
}

static int by_offset(const void *a, const void *b) {
    uint64_t left = ((const ort_range *)a)->offset, right = ((const ort_range *)b)->offset;
    return (left > right) - (left < right);
}

static void pass_hints_on(ort_archive *self, ort_taped *pack) {
    size_t count = pack ? pack->hints.size / sizeof(ort_range) : 0;
    if (!count || pack->phase != ORTHANT_ARRIVED || open_front(self, &(ort_error){0}) != ORTHANT_OK) return;
    qsort(pack->hints.bytes, count, sizeof(ort_range), by_offset);
    if (self->front->calls->prefetch)
        self->front->calls->prefetch(self->front, ort_object_key(pack->facts.object).text,
                                     (const ort_range *)pack->hints.bytes, count);
    ort_buffer_free(&pack->hints);
}

/* Where a range of a pack can be read now. */
typedef struct place {
    ort_store *store;
    uint64_t object;
    ort_range range;
} place;

static ort_status find_place(ort_archive *self, bool trusts_cache, place *at, ort_error *err) {
    const ort_archived_pack *facts;
    ORTHANT_TRY(ort_archive_look_up(self, at->object, &facts, err));
    if (!facts) return ORTHANT_OK;
    const ort_kept_part *kept = ort_kept_part_of(facts, at->range.offset, at->range.size);
    if (kept) {
        at->object = kept->copy.object;
        at->range.offset += kept->copy.offset - kept->offset;
        return ORTHANT_OK;
    }
    if (self->flags & ORTHANT_STORE_NO_RECALLS)
        return ort_fail(err, ORTHANT_INVALID, "those values are on tape, and this server recalls nothing");
    if (!trusts_cache || !is_cached(self, at->object, at->range)) ORTHANT_TRY(bring(self, facts, err));
    pass_hints_on(self, ort_archive_pack(self, facts));
    at->store = self->front;
    return ORTHANT_OK;
}

static ort_status locate_range(ort_archive *self, bool trusts_cache, place *at, ort_error *err) {
    if (!self->store->has_tape) return ORTHANT_OK;
    pthread_mutex_lock(&self->lock);
    ort_status status = find_place(self, trusts_cache, at, err);
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* After a read that failed: the pack may have been archived since, or its recalled copy may have expired. */
static bool may_have_moved(ort_archive *self, const place *at, ort_status status) {
    const ort_archived_pack *facts = NULL;
    ort_error ignored;
    bool is_front = at->store != self->store;
    if (status != ORTHANT_NOT_FOUND && !(is_front && status == ORTHANT_IO)) return false;
    pthread_mutex_lock(&self->lock);
    if (!is_front) catch_up(self);
    ort_taped *pack = ort_archive_look_up(self, at->object, &facts, &ignored) == ORTHANT_OK && facts
                          ? ort_archive_pack(self, facts)
                          : NULL;
    bool may = pack && (!is_front || pack->phase != ORTHANT_ARRIVED || ort_recall_check(pack, &ignored) == ORTHANT_OK);
    pthread_mutex_unlock(&self->lock);
    return may;
}

static ort_status read_range(ort_archive *self, uint64_t object, ort_range range, ort_error *err) {
    enum { MOST_TRIES = 3 };
    for (int tries = 1;; tries++) {
        place at = {self->store, object, range};
        ORTHANT_TRY(locate_range(self, tries == 1, &at, err));
        ort_status status = at.store->calls->get_ranges(at.store, ort_object_key(at.object).text, &at.range, 1, err);
        if (at.store != self->store) {
            self->store->bytes_fetched += atomic_exchange(&at.store->bytes_fetched, 0);
            self->store->requests += atomic_exchange(&at.store->requests, 0);
        }
        if (status == ORTHANT_OK || tries == MOST_TRIES || !may_have_moved(self, &at, status)) return status;
    }
}

ort_status ort_archive_get_ranges(ort_store *store, const char *key, const ort_range *ranges, size_t count,
                                  ort_error *err) {
    uint64_t object;
    if (!store->has_tape) {
        ort_status status = store->calls->get_ranges(store, key, ranges, count, err);
        if (status != ORTHANT_NOT_FOUND || !ort_object_of_key(key, &object) || !(object & 1) ||
            !may_have_moved(store->archive, &(place){store, object}, status))
            return status;
    }
    if (!ort_object_of_key(key, &object) || !(object & 1))
        return store->calls->get_ranges(store, key, ranges, count, err);
    for (size_t i = 0; i < count; i++) ORTHANT_TRY(read_range(store->archive, object, ranges[i], err));
    return ORTHANT_OK;
}

bool ort_archive_prefetch(ort_store *store, uint64_t object, const ort_range *ranges, size_t count) {
    ort_archive *self = store->archive;
    const ort_archived_pack *facts = NULL;
    if (!store->has_tape || !(object & 1)) return false;
    pthread_mutex_lock(&self->lock);
    bool is_archived = ort_archive_look_up(self, object, &facts, &(ort_error){0}) == ORTHANT_OK && facts;
    ort_taped *pack = is_archived && (self->task || store->has_distant_tape) ? ort_archive_pack(self, facts) : NULL;
    if (pack && pack->hints.size / sizeof *ranges < facts->size / ORTHANT_BLOCK_BYTES + count)
        ort_buffer_add(&pack->hints, ranges, count * sizeof *ranges);
    pass_hints_on(self, pack);
    pthread_mutex_unlock(&self->lock);
    return is_archived;
}

bool ort_archive_read_again(ort_store *store, uint64_t object, ort_range range, unsigned attempt, bool *was_read) {
    place at = {store, object, range};
    if (!(object & 1)) return false;
    *was_read = false;
    if (locate_range(store->archive, false, &at, &(ort_error){0}) != ORTHANT_OK) return true;
    if (at.store == store && at.object == object) return false;
    *was_read = at.store->calls->read_again &&
                at.store->calls->read_again(at.store, ort_object_key(at.object).text, at.range, attempt);
    return true;
}
