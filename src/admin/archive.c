/* The order is what makes a crash harmless: copy a pack to the archive, read it back, have it written to tape, hear
 * that it is there, name it in the head's catalogue, and only then remove it from the dataset's store. */
#include "admin/archive.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "admin/archive/owner.h"
#include "admin/archive/plan.h"
#include "base/threads.h"
#include "dataset/archived.h"
#include "store/listing.h"
#include "store/tape/ledger.h"

enum { READ_BYTES = 32 << 20 };

/* What the archive's disk must have room for, and the most that a crash makes us do again. */
static const uint64_t batch_bytes = (uint64_t)64 << 30;

typedef struct archiver {
    const ort_archive_options *options;
    ort_dataset *dataset;
    ort_store *store, *front;
    ort_tape_driver *driver;
    ort_catalogue catalogue;
    ort_head head;
    ort_archive_plan plan;
    ort_listing listing; /* of the dataset's store */
    ort_object_writer writer;
    ort_buffer files, some, bytes, more_bytes;
    char location[PATH_MAX];
    ort_archive_outcome outcome;
} archiver;

static ort_status choose_location(archiver *self, ort_error *err) {
    const char *given = self->options->location ? self->options->location : self->catalogue.location;
    char here[PATH_MAX] = "";
    if (!given)
        return ort_fail(err, ORTHANT_INVALID, "'%s' has no archive yet; name one: orthant archive DATASET ARCHIVE",
                        self->store->location);
    bool is_relative = *given && *given != '/' && !ort_store_has_scheme(given);
    if (is_relative && !realpath(".", here))
        return ort_fail(err, ORTHANT_IO, "cannot tell the working directory: %s", ort_cause(errno));
    int size = snprintf(self->location, sizeof self->location, "%s%s%s", here, is_relative ? "/" : "", given);
    while (size > 1 && size < PATH_MAX && self->location[size - 1] == '/') self->location[--size] = 0;
    if (ort_is_archive_location(self->location)) return ORTHANT_OK;
    return ort_fail(
        err, ORTHANT_INVALID,
        "an archive is s3://BUCKET/PATH or a folder, with only letters, digits and /._-+ in its whole path, "
        "and no '..'");
}

static ort_status open_archive(archiver *self, ort_error *err) {
    ORTHANT_TRY(ort_tape_driver_open(self->location, &self->driver, err));
    ORTHANT_TRY(
        ort_archive_open_front(self->location, ORTHANT_STORE_WRITE | ORTHANT_STORE_UNCACHED, &self->front, err));
    ort_status status = self->front->calls->get_size(self->front, ORTHANT_HEAD_KEY, &(uint64_t){0}, err);
    if (status == ORTHANT_OK)
        return ort_fail(err, ORTHANT_INVALID, "'%s' is a dataset; an archive needs a place of its own", self->location);
    if (status == ORTHANT_NOT_FOUND) status = ort_archive_check_owner(self->front, self->store, err);
    if (status == ORTHANT_NOT_FOUND || (status == ORTHANT_CONFLICT && self->options->takes_over))
        status = ort_archive_set_owner(self->front, self->store, err);
    ORTHANT_TRY(status);
    return ort_is_archive_folder(self->location) ? ort_ledger_create(self->location, err) : ORTHANT_OK;
}

/* Gives one of the files that is not on tape, or NULL. */
static ort_status locate(archiver *self, const ort_tape_file **lacking, ort_error *err) {
    ORTHANT_TRY(ort_tape_call(self->driver, ORTHANT_TAPE_LOCATE, &self->files, NULL, err));
    *lacking = NULL;
    for (size_t i = 0; i < ort_tape_file_count(&self->files); i++) {
        const ort_tape_file *file = ort_tape_file_at(&self->files, i);
        if (!ort_is_on_tape(file->state) && (!*lacking || file->state != ORTHANT_PACK_ON_DISK)) *lacking = file;
    }
    return ORTHANT_OK;
}

/* The site has moved the archive's folder, and the catalogue is to follow. */
static ort_status follow_move(archiver *self, ort_error *err) {
    const ort_tape_file *lacking;
    for (size_t i = 0; i < ort_catalogue_count(&self->catalogue); i++)
        ort_tape_file_add(&self->files, ort_catalogue_at(&self->catalogue, i)->object, NULL);
    ORTHANT_TRY(ort_tape_driver_open(self->location, &self->driver, err));
    ORTHANT_TRY(locate(self, &lacking, err));
    ort_tape_driver_close(self->driver);
    self->driver = NULL;
    if (!lacking) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID, "'%s' has its archive at '%s', and '%s' is not that: it lacks %s",
                    self->store->location, self->catalogue.location, self->location,
                    ort_object_key(lacking->object).text);
}

static ort_status read_part(ort_store *store, const ort_ref *part, ort_buffer *out, ort_error *err) {
    if (!ort_buffer_reset(out, part->size)) return ort_no_memory(err);
    for (uint64_t at = 0; at < part->size; at += READ_BYTES) {
        ort_range range = {part->offset + at, ORTHANT_MIN(part->size - at, (uint64_t)READ_BYTES), out->bytes + at};
        ORTHANT_TRY(store->calls->get_ranges(store, ort_object_key(part->object).text, &range, 1, err));
    }
    return ORTHANT_OK;
}

static ort_status size_of(const archiver *self, uint64_t object, uint64_t *size, ort_error *err) {
    const ort_listed *listed = ort_listing_find(&self->listing, ort_object_key(object).text);
    if (!listed)
        return ort_fail(err, ORTHANT_NOT_FOUND,
                        "'%s/%s' is gone; unless another command has just moved it, run 'orthant verify'",
                        self->store->location, ort_object_key(object).text);
    *size = listed->size;
    return ORTHANT_OK;
}

static ort_status send(archiver *self, uint64_t object, ort_error *err) {
    ort_ref whole = {object};
    ort_key key = ort_object_key(object);
    ORTHANT_TRY(ort_check_interrupt(err));
    ORTHANT_TRY(size_of(self, object, &whole.size, err));
    ORTHANT_TRY(read_part(self->store, &whole, &self->bytes, err));
    ORTHANT_TRY(self->front->calls->put(self->front, key.text, &(ort_part){self->bytes.bytes, whole.size}, 1, err));
    ORTHANT_TRY(read_part(self->front, &whole, &self->more_bytes, err));
    if (memcmp(self->bytes.bytes, self->more_bytes.bytes, whole.size) == 0) return ORTHANT_OK;
    ORTHANT_TRY(self->front->calls->remove(self->front, key.text, err));
    return ort_fail(err, ORTHANT_CORRUPT, "'%s/%s' did not read back as it was written", self->location, key.text);
}

/* A run that was cut short may have got some of them there. */
static ort_status write_to_tape(archiver *self, ort_error *err) {
    const ort_tape_file *lacking;
    ORTHANT_TRY(locate(self, &lacking, err));
    self->some.size = 0;
    for (size_t i = 0; i < ort_tape_file_count(&self->files); i++) {
        const ort_tape_file *file = ort_tape_file_at(&self->files, i);
        if (ort_is_on_tape(file->state)) continue;
        ORTHANT_TRY(send(self, file->object, err));
        ort_tape_file_add(&self->some, file->object, NULL);
    }
    ORTHANT_TRY(ort_tape_call(self->driver, ORTHANT_TAPE_MIGRATE, &self->some, NULL, err));
    for (double began = ort_seconds();;) {
        ORTHANT_TRY(locate(self, &lacking, err));
        if (!lacking) return ort_tape_call(self->driver, ORTHANT_TAPE_RELEASE, &self->files, NULL, err);
        if (lacking->state != ORTHANT_PACK_ON_DISK)
            return ort_fail(err, ORTHANT_IO, "'%s/%s' did not get to tape", self->location,
                            ort_object_key(lacking->object).text);
        ORTHANT_TRY(ort_sleep_until(ort_seconds() + ort_tape_patience(ort_seconds() - began), err));
    }
}

static ort_status enter_pack(archiver *self, const ort_planned_pack *planned, ort_error *err) {
    ort_archived_pack pack = {planned->object, 0, self->catalogue.next_sequence, planned->family};
    const ort_ref *parts = ort_archive_plan_kept(&self->plan, pack.object, &pack.kept_count);
    ort_kept_part *kept = ort_arena_zeroed(&self->catalogue.arena, pack.kept_count * sizeof *kept);
    if (!(pack.kept = kept)) return ort_no_memory(err);
    ORTHANT_TRY(size_of(self, pack.object, &pack.size, err));
    for (size_t i = 0; i < pack.kept_count; i++) {
        self->outcome.kept_bytes += parts[i].size;
        if (self->options->dry_run) continue;
        kept[i].offset = parts[i].offset;
        ORTHANT_TRY(read_part(self->store, &parts[i], &self->bytes, err));
        ORTHANT_TRY(ort_write_index(&self->writer, &self->bytes, &kept[i].copy, err));
    }
    self->outcome.packs++;
    self->outcome.bytes += pack.size;
    return ort_catalogue_add(&self->catalogue, &pack, err);
}

static ort_status remove_copies(archiver *self, ort_error *err) {
    for (size_t i = 0; i < ort_tape_file_count(&self->files); i++) {
        ort_key key = ort_object_key(ort_tape_file_at(&self->files, i)->object);
        ORTHANT_TRY(self->store->calls->remove(self->store, key.text, err));
    }
    return ORTHANT_OK;
}

/* A run that was cut short after its swap has left packs in both places. */
static ort_status remove_leftovers(archiver *self, ort_error *err) {
    const ort_tape_file *lacking;
    self->files.size = 0;
    for (size_t i = 0; i < ort_catalogue_count(&self->catalogue); i++) {
        uint64_t object = ort_catalogue_at(&self->catalogue, i)->object;
        if (ort_listing_find(&self->listing, ort_object_key(object).text))
            ort_tape_file_add(&self->files, object, NULL);
    }
    ORTHANT_TRY(locate(self, &lacking, err));
    if (lacking) ORTHANT_TRY(write_to_tape(self, err));
    return remove_copies(self, err);
}

static ort_status remove_drafts(ort_store *front, ort_error *err) {
    ort_listing listing = {0};
    ort_status status = ort_listing_load(front, &listing, err);
    for (size_t i = 0; status == ORTHANT_OK && i < listing.count; i++)
        if (ort_is_draft_key(listing.items[i].key)) status = front->calls->remove(front, listing.items[i].key, err);
    ort_listing_free(&listing);
    return status;
}

static ort_status archive_batch(archiver *self, size_t *next, ort_error *err) {
    const ort_planned_pack *packs = (const ort_planned_pack *)self->plan.packs.bytes;
    size_t first = *next, count = self->plan.packs.size / sizeof *packs;
    self->files.size = 0;
    for (uint64_t bytes = 0, size; *next < count && bytes < batch_bytes; bytes += size, ++*next) {
        ORTHANT_TRY(size_of(self, packs[*next].object, &size, err));
        ort_tape_file_add(&self->files, packs[*next].object, NULL);
    }
    if (!self->options->dry_run) ORTHANT_TRY(write_to_tape(self, err));
    for (size_t i = first; i < *next; i++) ORTHANT_TRY(enter_pack(self, &packs[i], err));
    if (self->options->dry_run) return ORTHANT_OK;
    ORTHANT_TRY(ort_catalogue_publish(&self->catalogue, &self->writer, &self->head, err));
    return remove_copies(self, err);
}

static ort_status run(archiver *self, ort_error *err) {
    self->writer.store = self->store = self->dataset->store;
    self->head = self->dataset->head;
    ORTHANT_TRY(ort_catalogue_load(self->store, &self->head.catalogue, &self->catalogue, err));
    ORTHANT_TRY(choose_location(self, err));
    bool has_moved = self->catalogue.location && strcmp(self->catalogue.location, self->location) != 0;
    if (has_moved) ORTHANT_TRY(follow_move(self, err));
    self->catalogue.location = self->location;
    ORTHANT_TRY(ort_listing_load(self->store, &self->listing, err));
    ORTHANT_TRY(ort_archive_plan_make(self->dataset, &self->catalogue, &self->plan, err));
    if (!self->options->dry_run) {
        ORTHANT_TRY(open_archive(self, err));
        if (has_moved) ORTHANT_TRY(ort_catalogue_publish(&self->catalogue, &self->writer, &self->head, err));
        if (ort_is_archive_folder(self->location)) ORTHANT_TRY(remove_drafts(self->front, err));
        ORTHANT_TRY(remove_leftovers(self, err));
    }
    for (size_t next = 0; next < self->plan.packs.size / sizeof(ort_planned_pack);)
        ORTHANT_TRY(archive_batch(self, &next, err));
    self->outcome.all_packs = ort_catalogue_count(&self->catalogue);
    return ORTHANT_OK;
}

ort_status ort_archive_dataset(const char *location, const ort_archive_options *options, ort_archive_outcome *out,
                               ort_error *err) {
    archiver self = {options};
    ORTHANT_TRY(ort_dataset_open_to_change(location, ORTHANT_STORE_UNCACHED, &self.dataset, err));
    ort_status status = run(&self, err);
    *out = self.outcome;
    ort_object_writer_close(&self.writer, true);
    ort_store_close(self.front);
    ort_tape_driver_close(self.driver);
    ort_catalogue_free(&self.catalogue);
    ort_archive_plan_free(&self.plan);
    ort_listing_free(&self.listing);
    ort_buffer_free(&self.files);
    ort_buffer_free(&self.some);
    ort_buffer_free(&self.bytes);
    ort_buffer_free(&self.more_bytes);
    ort_dataset_close(self.dataset);
    return status;
}
