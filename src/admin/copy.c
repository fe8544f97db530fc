/* Every store puts an object whole or not at all, so one that the destination lists need not be sent again. The head
 * comes last, after the new objects have been read back and checked. */
#include "admin/copy.h"

#include <inttypes.h>

#include "admin/verify.h"
#include "base/background.h"
#include "dataset/inputs.h"
#include "dataset/removals.h"
#include "store/listing.h"
#include "store/tape/recall.h"

/* One request's worth: after a dropped connection no more than this is read again. */
enum { READ_BYTES = 32 << 20 };
/* Recalled packs are released after this much has been sent. */
enum { RELEASE_BYTES = 1 << 30 };

typedef struct copier {
    ort_dataset *source, *target;
    ort_reachable wanted, in_target;
    ort_listing listing; /* of the target */
    ort_buffer new_objects;
    ort_buffer awaited; /* pointers to the packs that must come from tape */
    ort_buffer arriving, leaving;
    ort_key leaving_key;
    ort_background storing; /* while it runs, it owns those two */
    ort_copy_outcome outcome;
} copier;

static ort_status check_ancestry(const copier *self, ort_error *err) {
    const ort_dataset *source = self->source, *target = self->target;
    ort_ref same = {0};
    if (!target->version) return ORTHANT_OK;
    if (target->version <= source->version && target->version >= source->head.oldest_version)
        ORTHANT_TRY(ort_version_find(source->store, &source->head, target->version, &same, err));
    if (ort_ref_equal(&same, &target->manifest)) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_CONFLICT,
                    "'%s' exists already, and its version %" PRIu64 " is not one that '%s' has; copy to a new place",
                    target->store->location, target->version, source->store->location);
}

static ort_status store_leaving(void *context, ort_error *err) {
    const copier *self = context;
    ort_store *store = self->target->store;
    return store->calls->put(store, self->leaving_key.text, &(ort_part){self->leaving.bytes, self->leaving.size}, 1,
                             err);
}

static ort_status send(copier *self, ort_key key, uint64_t size, ort_error *err) {
    ort_store *store = self->source->store;
    if (!ort_buffer_reset(&self->arriving, size)) return ort_no_memory(err);
    for (uint64_t at = 0; at < size; at += READ_BYTES) {
        ort_range range = {at, ORTHANT_MIN(size - at, (uint64_t)READ_BYTES), self->arriving.bytes + at};
        ORTHANT_TRY(ort_store_get_ranges(store, key.text, &range, 1, err));
    }
    ORTHANT_TRY(ort_background_wait(&self->storing, err));
    ort_buffer stored = self->leaving;
    self->leaving = self->arriving;
    self->arriving = stored;
    self->leaving_key = key;
    self->outcome.copied++;
    self->outcome.copied_bytes += size;
    return ort_background_start(&self->storing, store_leaving, self, err);
}

static ort_status send_or_await(copier *self, uint64_t object, ort_error *err) {
    ort_store *store = self->source->store;
    ort_key key = ort_object_key(object);
    ort_taped *pack;
    uint64_t size;
    ORTHANT_TRY(ort_tape_find(store, &(ort_ref){object}, &pack, err));
    if (pack) {
        ort_tape_want(pack);
        ort_buffer_add(&self->awaited, (void *)&pack, sizeof(void *));
        return ort_buffer_status(&self->awaited, err);
    }
    ORTHANT_TRY(store->calls->get_size(store, key.text, &size, err));
    return send(self, key, size, err);
}

/* Each is sent as it arrives, and then released. */
static ort_status send_awaited(copier *self, ort_error *err) {
    ort_taped **packs = (ort_taped **)self->awaited.bytes;
    ORTHANT_TRY(ort_tape_start(self->source->store, err));
    for (size_t count = self->awaited.size / sizeof(void *), left; count; count = left) {
        ORTHANT_TRY(ort_tape_nap(err));
        ORTHANT_TRY(ort_tape_poll(self->source->store, err));
        left = 0;
        for (size_t i = 0, sent = 0; i < count; i++) {
            const ort_archived_pack *facts = ort_taped_facts(packs[i]);
            if (sent >= RELEASE_BYTES || !ort_tape_is_ready(packs[i])) {
                packs[left++] = packs[i];
                continue;
            }
            ORTHANT_TRY(send(self, ort_object_key(facts->object), facts->size, err));
            ort_tape_done(packs[i]);
            sent += facts->size;
        }
    }
    return ORTHANT_OK;
}

static ort_status send_missing(copier *self, ort_error *err) {
    for (ort_cursor objects = ort_cursor_over(&self->wanted.objects); objects.left;) {
        uint64_t object = ort_cursor_u64(&objects);
        ort_key key = ort_object_key(object);
        const ort_listed *present = ort_listing_find(&self->listing, key.text);
        bool is_new = !ort_reach_has(&self->in_target, object);
        if (is_new && present && present->written < self->target->head.swept_before)
            return ort_fail(
                err, ORTHANT_CONFLICT,
                "a gc of '%s' has not finished: wait for it, or if it was killed run it again, and then copy",
                self->target->store->location);
        ort_taped *on_tape = NULL;
        if (!is_new) ORTHANT_TRY(ort_tape_find(self->target->store, &(ort_ref){object}, &on_tape, err));
        self->outcome.present += present || on_tape;
        if (!present && !on_tape) ORTHANT_TRY(send_or_await(self, object, err));
    }
    ORTHANT_TRY(send_awaited(self, err));
    return ort_background_wait(&self->storing, err);
}

/* Finds the objects that the target's versions lack, and fails if a gc there may yet remove one. */
static ort_status choose_new_objects(copier *self, ort_error *err) {
    for (ort_cursor objects = ort_cursor_over(&self->wanted.objects); objects.left;) {
        uint64_t object = ort_cursor_u64(&objects);
        if (!ort_reach_has(&self->in_target, object)) ort_buffer_add_u64(&self->new_objects, object);
    }
    ORTHANT_TRY(ort_buffer_status(&self->new_objects, err));
    return self->target->head.collections ? ort_removals_check(self->target->store, &self->new_objects, err)
                                          : ORTHANT_OK;
}

/* A bad copy is removed, so that the next try sends it anew. One that could not be read may be sound, and in use
 * by a racing copy that has committed. */
static ort_status on_damage(void *context, const ort_reachable *place, const ort_ref *piece, ort_status fault,
                            ort_error *why) {
    (void)place;
    const copier *self = context;
    ort_store *store = self->target->store;
    if (fault != ORTHANT_CORRUPT || ort_reach_has(&self->in_target, piece->object)) return fault;
    ORTHANT_TRY(store->calls->remove(store, ort_object_key(piece->object).text, why));
    ort_buffer original = {0};
    ort_status status = ort_ref_load(self->source->store, piece, &original, why);
    ort_buffer_free(&original);
    ORTHANT_TRY(status);
    return ort_wrap(why, ORTHANT_CORRUPT, "an object was copied badly and has been removed, so run the command again%s",
                    self->source->store->has_mirrors ? ", from one mirror that 'orthant verify' finds sound" : "");
}

static ort_status run(copier *self, ort_error *err) {
    const ort_dataset *source = self->source, *target = self->target;
    if (source->abstract)
        return ort_fail(err, ORTHANT_INVALID, "copy takes a whole dataset; 'orthant subset' writes out an abstract");
    ORTHANT_TRY(check_ancestry(self, err));
    if ((self->outcome.version = source->version) == target->version) return ORTHANT_OK;
    uint64_t oldest = target->version ? target->version + 1 : source->head.oldest_version;
    ORTHANT_TRY(ort_reach_add(&self->wanted, source->store, &source->manifest, oldest, err));
    if (target->version)
        ORTHANT_TRY(ort_reach_add(&self->in_target, target->store, &target->manifest,
                                  ort_head_oldest_held(&target->head), err));
    ORTHANT_TRY(choose_new_objects(self, err));
    ORTHANT_TRY(ort_listing_load(target->store, &self->listing, err));
    ORTHANT_TRY(send_missing(self, err));

    ort_verifier verifier = {on_damage, self, &self->in_target};
    ort_status status = ort_verifier_run(&verifier, target->store, &source->manifest, oldest, err);
    ort_verifier_free(&verifier);
    ORTHANT_TRY(status);
    return ort_dataset_publish(
        target, &(ort_commit){source->manifest, source->version, oldest, &self->new_objects, source->head.format},
        &(bool){0}, err);
}

ort_status ort_copy(const char *from, const char *to, ort_copy_outcome *out, ort_error *err) {
    copier self = {0};
    ort_status status = ort_dataset_open_as(from, ORTHANT_STORE_UNCACHED, &self.source, err);
    if (status == ORTHANT_OK)
        status = ort_dataset_open_as(to, ORTHANT_STORE_WRITE | ORTHANT_STORE_UNCACHED, &self.target, err);
    if (status == ORTHANT_OK) status = ort_check_apart(self.target->store->location, self.source->store->location, err);
    if (status == ORTHANT_OK) status = run(&self, err);
    *out = self.outcome;
    ort_background_abandon(&self.storing);
    ort_reach_free(&self.wanted);
    ort_reach_free(&self.in_target);
    ort_listing_free(&self.listing);
    ort_buffer_free(&self.new_objects);
    ort_buffer_free(&self.awaited);
    ort_buffer_free(&self.arriving);
    ort_buffer_free(&self.leaving);
    ort_dataset_close(self.target);
    ort_dataset_close(self.source);
    return status;
}
