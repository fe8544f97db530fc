#include "admin/verify.h"

#include <inttypes.h>
#include <string.h>

#include "base/format.h"
#include "base/threads.h"
#include "store/tape/driver.h"
#include "store/tape/recall.h"

static uint64_t place_hash(const ort_reachable *reach, const ort_ref *piece) {
    return ort_hash_mix(piece->object, reach->column ? ort_hash_bytes(reach->column, strlen(reach->column)) : 0);
}

static bool holds(const ort_hashset *set, uint64_t hash) { return ort_hashset_next(set, hash, &(size_t){0}); }

static ort_status on_failure(ort_reachable *reach, const ort_ref *piece, ort_status status, ort_error *err) {
    ort_verifier *self = reach->context;
    /* Any other failure, such as a lack of permission or of descriptors, says nothing about the stored bytes. */
    if (status != ORTHANT_CORRUPT && status != ORTHANT_NOT_FOUND) return status;
    if (holds(&self->reported, place_hash(reach, piece))) return ORTHANT_OK;
    if (!ort_hashset_add(&self->reported, place_hash(reach, piece), 1) ||
        (!holds(&self->damaged_objects, piece->object) && !ort_hashset_add(&self->damaged_objects, piece->object, 1)))
        return ort_no_memory(err);
    return self->on_damage(self->context, reach, piece, status, err);
}

static ort_status on_chunks(ort_reachable *reach, const ort_ref *chunks, size_t count, ort_error *err) {
    ort_verifier *self = reach->context;
    ort_ref *unread = ort_buffer_reset(&self->unread, count * sizeof *unread), *end = unread;
    if (!unread) return ort_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        ort_taped *pack = NULL;
        if (self->scope != ORTHANT_VERIFY_ALL) ORTHANT_TRY(ort_tape_find(reach->store, &chunks[i], &pack, err));
        if (self->scope == ORTHANT_VERIFY_TAPE ? !pack || holds(&self->lost_packs, chunks[i].object) : pack != NULL)
            continue;
        if (!self->trusted || !ort_reach_has(self->trusted, chunks[i].object)) *end++ = chunks[i];
    }
    ort_prefetch(reach->store, unread, (size_t)(end - unread));
    for (const ort_ref *chunk = unread; chunk < end; chunk++) {
        ORTHANT_TRY(ort_check_interrupt(err));
        if (self->reported.count && holds(&self->reported, place_hash(reach, chunk))) continue;
        ort_status status = ort_ref_load(reach->store, chunk, &self->bytes, err);
        if (status != ORTHANT_OK) ORTHANT_TRY(on_failure(reach, chunk, status, err));
    }
    return ORTHANT_OK;
}

ort_status ort_verifier_run(ort_verifier *verifier, ort_store *store, const ort_ref *manifest, uint64_t oldest,
                            ort_error *err) {
    ort_reach_free(&verifier->reach);
    verifier->reach = (ort_reachable){on_chunks, on_failure, verifier};
    return ort_reach_add(&verifier->reach, store, manifest, oldest, err);
}

void ort_verifier_free(ort_verifier *verifier) {
    ort_reach_free(&verifier->reach);
    ort_hashset_free(&verifier->reported);
    ort_hashset_free(&verifier->damaged_objects);
    ort_hashset_free(&verifier->lost_packs);
    ort_buffer_free(&verifier->bytes);
    ort_buffer_free(&verifier->unread);
}

static ort_status write_fault(void *file, const ort_reachable *place, const ort_ref *piece, ort_status fault,
                              ort_error *why) {
    (void)piece, (void)fault;
    if (place->abstract) ort_error_prefix(why, "version %" PRIu64 ", abstract '%s'", place->version, place->abstract);
    else if (place->column) ort_error_prefix(why, "version %" PRIu64 ", column '%s'", place->version, place->column);
    else ort_error_prefix(why, "version %" PRIu64, place->version);
    ort_buffer line = {0};
    ort_format_printable(&line, why->message, strlen(why->message));
    ort_buffer_print(&line, "\n");
    ort_status status = ort_buffer_status(&line, why);
    if (status == ORTHANT_OK) fputs((const char *)line.bytes, file);
    ort_buffer_free(&line);
    return status;
}

static ort_status report_lost(ort_verifier *verifier, const char *archive, uint64_t object, ort_error *err) {
    fprintf(verifier->context, "'%s/%s' is not on tape\n", archive, ort_object_key(object).text);
    return ort_hashset_add(&verifier->lost_packs, object, 1) &&
                   (holds(&verifier->damaged_objects, object) || ort_hashset_add(&verifier->damaged_objects, object, 1))
               ? ORTHANT_OK
               : ort_no_memory(err);
}

/* Asks after the archived packs that were reached, and wants those that are there. */
static ort_status locate_packs(ort_verifier *verifier, const ort_dataset *dataset, size_t *count, ort_error *err) {
    ort_catalogue catalogue = {0};
    ort_buffer files = {0};
    ort_tape_driver *driver = NULL;
    ort_status status = ort_catalogue_load(dataset->store, &dataset->head.catalogue, &catalogue, err);
    for (size_t i = 0; i < ort_catalogue_count(&catalogue); i++)
        if (ort_reach_has(&verifier->reach, ort_catalogue_at(&catalogue, i)->object))
            ort_tape_file_add(&files, ort_catalogue_at(&catalogue, i)->object, NULL);
    if (status == ORTHANT_OK && files.size) status = ort_tape_driver_open(catalogue.location, &driver, err);
    if (status == ORTHANT_OK) status = ort_tape_call(driver, ORTHANT_TAPE_LOCATE, &files, NULL, err);
    for (*count = 0; status == ORTHANT_OK && *count < ort_tape_file_count(&files); ++*count) {
        const ort_tape_file *file = ort_tape_file_at(&files, *count);
        status = ort_is_on_tape(file->state) ? ort_tape_want_ref(dataset->store, &(ort_ref){file->object}, err)
                                             : report_lost(verifier, catalogue.location, file->object, err);
    }
    ort_tape_driver_close(driver);
    ort_buffer_free(&files);
    ort_catalogue_free(&catalogue);
    return status;
}

ort_status ort_verify(const char *location, bool recalls, FILE *file, ort_error *err) {
    ort_dataset *dataset;
    ORTHANT_TRY(ort_dataset_open_as(location, ORTHANT_STORE_UNCACHED, &dataset, err));
    if (dataset->store->has_mirrors) {
        ort_dataset_close(dataset);
        return ort_fail(err, ORTHANT_INVALID, "verify one mirror at a time: each would hide the other's damage");
    }
    uint64_t oldest = dataset->is_pinned ? dataset->version : dataset->head.oldest_version;
    ort_verifier verifier = {write_fault, file, .scope = ORTHANT_VERIFY_DISK};
    size_t on_tape = 0;
    ort_status status = ort_verifier_run(&verifier, dataset->store, &dataset->manifest, oldest, err);
    if (status == ORTHANT_OK) status = locate_packs(&verifier, dataset, &on_tape, err);
    if (status == ORTHANT_OK && recalls && on_tape && (status = ort_tape_start(dataset->store, err)) == ORTHANT_OK) {
        verifier.scope = ORTHANT_VERIFY_TAPE;
        status = ort_verifier_run(&verifier, dataset->store, &dataset->manifest, oldest, err);
    }
    if (status != ORTHANT_OK && status != ORTHANT_INTERRUPTED) ort_error_prefix(err, "the check could not be finished");
    if (status == ORTHANT_OK && verifier.damaged_objects.count)
        status = ort_fail(err, ORTHANT_CORRUPT, "'%s' is damaged; objects affected: %zu", dataset->store->location,
                          verifier.damaged_objects.count);
    if (status == ORTHANT_OK)
        fprintf(file, "sound; versions: %" PRIu64 ", objects: %zu, read: %s\n", dataset->version - oldest + 1,
                verifier.reach.known_objects.count, ort_format_bytes(dataset->store->bytes_read).text);
    if (status == ORTHANT_OK && on_tape && !recalls)
        fprintf(file, "packs that are on tape and were not read: %zu; --recall reads them\n", on_tape);
    ort_verifier_free(&verifier);
    ort_dataset_close(dataset);
    return status;
}
