/* No version that is held uses these packs, so none that is committed later will. They leave the tape before they leave
 * the catalogue, so that a crash forgets none. */
#include "admin/archive.h"
#include "admin/archive/owner.h"
#include "dataset/archived.h"
#include "store/tape/driver.h"

typedef struct sweeper {
    ort_catalogue before, after;
    ort_buffer dead;
    ort_store *front;
    ort_tape_driver *driver;
    ort_object_writer writer;
} sweeper;

static ort_status sort_out(sweeper *self, const ort_reachable *used, uint64_t *bytes, ort_error *err) {
    self->after = (ort_catalogue){self->before.location, self->before.next_sequence};
    for (size_t i = 0; i < ort_catalogue_count(&self->before); i++) {
        const ort_archived_pack *pack = ort_catalogue_at(&self->before, i);
        if (ort_reach_has(used, pack->object)) {
            ORTHANT_TRY(ort_catalogue_add(&self->after, pack, err));
        } else {
            ort_tape_file_add(&self->dead, pack->object, NULL);
            *bytes += pack->size;
        }
    }
    return ort_buffer_status(&self->dead, err);
}

static ort_status remove_dead(sweeper *self, ort_head *head, ort_error *err) {
    ORTHANT_TRY(ort_archive_open_front(self->before.location, ORTHANT_STORE_UNCACHED, &self->front, err));
    ORTHANT_TRY(ort_archive_check_owner(self->front, self->writer.store, err));
    ORTHANT_TRY(ort_tape_driver_open(self->before.location, &self->driver, err));
    ORTHANT_TRY(ort_tape_call(self->driver, ORTHANT_TAPE_REMOVE, &self->dead, NULL, err));
    return ort_catalogue_publish(&self->after, &self->writer, head, err);
}

ort_status ort_archive_sweep(ort_store *store, ort_head head, const ort_reachable *used, bool dry_run, uint64_t *packs,
                             uint64_t *bytes, ort_error *err) {
    sweeper self = {.writer = {store}};
    ort_status status = ort_catalogue_load(store, &head.catalogue, &self.before, err);
    if (status == ORTHANT_OK) status = sort_out(&self, used, bytes, err);
    *packs = ort_tape_file_count(&self.dead);
    if (status == ORTHANT_OK && *packs && !dry_run) status = remove_dead(&self, &head, err);
    ort_object_writer_close(&self.writer, true);
    ort_tape_driver_close(self.driver);
    ort_store_close(self.front);
    ort_buffer_free(&self.dead);
    ort_catalogue_free(&self.after);
    ort_catalogue_free(&self.before);
    return status == ORTHANT_OK ? status : ort_wrap(err, status, "the unused packs on tape are left");
}
