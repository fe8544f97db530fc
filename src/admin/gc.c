/* The order is what makes it safe: list the objects, find those in use, announce the removals, swap the head,
 * and only then remove.
 *
 * - A writer that commits before the swap makes it fail, and the new version's objects are then counted as in use.
 * - A writer that began before the swap and commits after it finds the head changed, and checks its objects against
 *   the time that the head now holds (dataset/commit.c).
 * - A writer that begins after the swap has no object in the listing.
 * - A copy that would write a listed object again sees the announcement (dataset/removals.h).
 * - Readers announce nothing, so a version is first retired, which keeps new readers out, and its objects are removed
 *   only when the grace has passed. */
#include "admin/gc.h"

#include <stdlib.h>
#include <string.h>

#include "admin/archive.h"
#include "base/threads.h"
#include "dataset/reach.h"
#include "dataset/removals.h"
#include "store/listing.h"

enum { MOST_TRIES = 50 };

typedef struct collection {
    const ort_gc_options *options;
    ort_store *store;
    uint64_t now;
    ort_listing listing;
    ort_reachable used;
    ort_buffer stored_head;
    ort_head next;
    ort_key notice; /* of the removals; empty while none is stored */
    ort_gc_outcome outcome;
} collection;

static bool is_past_grace(const collection *self, uint64_t time) {
    return !self->options->grace || time + self->options->grace <= self->now;
}

/* Whether the head changes. */
static bool retire_versions(collection *self, uint64_t newest) {
    ort_head *head = &self->next;
    uint64_t keep = self->options->keep, oldest = keep && keep < newest ? newest - keep + 1 : 1;
    size_t expired = 0;
    while (expired < head->retirement_count && is_past_grace(self, head->retirements[expired].time)) expired++;
    head->retirement_count -= expired;
    memmove(head->retirements, head->retirements + expired, head->retirement_count * sizeof *head->retirements);
    if (oldest <= head->oldest_version) return expired;
    if (self->options->grace) {
        if (head->retirement_count < ORTHANT_MOST_RETIREMENTS)
            head->retirements[head->retirement_count++].first_version = head->oldest_version;
        head->retirements[head->retirement_count - 1].time = ort_wall_milliseconds();
    }
    head->oldest_version = oldest;
    return true;
}

/* Anything that Orthant did not write is left alone. */
static bool is_unused(const collection *self, const ort_listed *blob) {
    if (blob->is_folder || !ort_is_object_key(blob->key)) return !blob->is_folder && ort_is_draft_key(blob->key);
    return !ort_reach_has(&self->used, strtoull(blob->key, NULL, 16));
}

static bool is_condemned(const collection *self, const ort_listed *blob) {
    return is_unused(self, blob) && blob->written < self->next.swept_before;
}

static void condemn(collection *self) {
    const ort_listed *blobs = self->listing.items;
    for (size_t i = 0; i < self->listing.count; i++)
        if (is_unused(self, &blobs[i]) && is_past_grace(self, blobs[i].written))
            self->next.swept_before = ORTHANT_MAX(self->next.swept_before, blobs[i].written + 1);
    for (size_t i = 0; i < self->listing.count; i++) {
        if (is_condemned(self, &blobs[i])) self->outcome.removed++, self->outcome.removed_bytes += blobs[i].size;
        else if (is_unused(self, &blobs[i])) self->outcome.spared++, self->outcome.spared_bytes += blobs[i].size;
    }
}

static ort_status withdraw_notice(collection *self, ort_error *err) {
    if (*self->notice.text) ORTHANT_TRY(self->store->calls->remove(self->store, self->notice.text, err));
    *self->notice.text = 0;
    return ORTHANT_OK;
}

static ort_status announce(collection *self, ort_error *err) {
    ORTHANT_TRY(withdraw_notice(self, err));
    ort_buffer objects = {0};
    for (const ort_listed *blob = self->listing.items; blob < self->listing.items + self->listing.count; blob++)
        if (is_condemned(self, blob) && ort_is_object_key(blob->key))
            ort_buffer_add_u64(&objects, strtoull(blob->key, NULL, 16));
    ort_status status = ort_buffer_status(&objects, err);
    if (status == ORTHANT_OK && objects.size) status = ort_removals_announce(self->store, &objects, &self->notice, err);
    ort_buffer_free(&objects);
    return status;
}

/* What another gc removed meanwhile looks like damage. Then that one has changed the head. */
static ort_status explain_failure(collection *self, ort_status status, ort_error *err) {
    ort_head head;
    ort_reach_free(&self->used);
    if (status == ORTHANT_NOT_FOUND &&
        ort_head_load(self->store, &self->stored_head, &head, &(ort_error){0}) == ORTHANT_OK &&
        head.collections != self->next.collections)
        return ort_fail(err, ORTHANT_CONFLICT, "another gc changed '%s' first", self->store->location);
    return ort_wrap(err, status, "nothing was removed");
}

/* Trying again walks only the versions that are new. */
static ort_status mark(collection *self, ort_error *err) {
    ort_dataset *newest;
    ORTHANT_TRY(ort_head_load(self->store, &self->stored_head, &self->next, err));
    ort_status status = ort_version_open(self->store, &self->next.manifest, &newest, err);
    if (status != ORTHANT_OK) return explain_failure(self, status, err);
    self->outcome = (ort_gc_outcome){.newest_version = newest->version};
    ort_dataset_close(newest);
    bool retires = retire_versions(self, self->outcome.newest_version);
    self->outcome.oldest_version = self->next.oldest_version;
    self->outcome.waiting_versions = self->next.oldest_version - ort_head_oldest_held(&self->next);
    status = ort_reach_add(&self->used, self->store, &self->next.manifest, ort_head_oldest_held(&self->next), err);
    if (status == ORTHANT_OK) status = ort_reach_add_catalogue(&self->used, self->store, &self->next.catalogue, err);
    if (status != ORTHANT_OK) return explain_failure(self, status, err);
    condemn(self);
    if (self->options->dry_run || (!retires && !self->outcome.removed)) return ORTHANT_OK;
    ORTHANT_TRY(announce(self, err));
    self->next.collections++;
    return ort_head_swap(self->store, &self->stored_head, &self->next, err);
}

/* A removal that failed may still be on its way to a server, so then the notice stays. */
static ort_status remove_condemned(collection *self, ort_error *err) {
    for (size_t i = 0; i < self->listing.count && ort_check_interrupt(err) == ORTHANT_OK; i++)
        if (is_condemned(self, &self->listing.items[i]))
            ORTHANT_TRY(self->store->calls->remove(self->store, self->listing.items[i].key, err));
    ORTHANT_TRY(withdraw_notice(self, err));
    ORTHANT_TRY(ort_check_interrupt(err));
    return ort_removals_clear(self->store, &self->listing, self->options->takes_over, err);
}

static ort_status collect(collection *self, ort_error *err) {
    ORTHANT_TRY(ort_listing_load(self->store, &self->listing, err));
    ort_status status = ORTHANT_CONFLICT;
    for (int tries = 0; tries < MOST_TRIES && status == ORTHANT_CONFLICT; tries++) status = mark(self, err);
    if (status != ORTHANT_OK) {
        withdraw_notice(self, &(ort_error){0}); /* one that is left is cleared by a later gc */
        return status;
    }
    if (!self->options->dry_run) ORTHANT_TRY(remove_condemned(self, err));
    bool only_counts = self->options->dry_run || !self->options->is_sole_user_of_archive;
    return ort_archive_sweep(self->store, self->next, &self->used, only_counts, &self->outcome.unused_on_tape,
                             &self->outcome.tape_bytes, err);
}

ort_status ort_gc(const char *location, const ort_gc_options *options, ort_gc_outcome *out, ort_error *err) {
    ort_dataset *dataset;
    ORTHANT_TRY(ort_dataset_open_to_change(location, ORTHANT_STORE_UNCACHED, &dataset, err));
    collection self = {options, dataset->store, ort_wall_milliseconds()};
    ort_status status = collect(&self, err);
    *out = self.outcome;
    ort_listing_free(&self.listing);
    ort_reach_free(&self.used);
    ort_buffer_free(&self.stored_head);
    ort_dataset_close(dataset);
    return status;
}
