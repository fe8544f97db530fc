#include "dataset/archived.h"

#include "store/tape/recall.h"
#include "tree/visit.h"

static ort_status find_catalogue(ort_store *store, ort_ref *catalogue, ort_error *err) {
    ort_buffer stored = {0};
    ort_head head = {0};
    ort_status status = ort_head_load(store, &stored, &head, err);
    ort_buffer_free(&stored);
    *catalogue = head.catalogue;
    return status;
}

ort_status ort_dataset_attach_archive(ort_dataset *dataset, unsigned flags, ort_error *err) {
    return ort_archive_attach(dataset->store, &dataset->head.catalogue, find_catalogue, flags, err);
}

static ort_status want(void *store, uint64_t code, const ort_ref *chunk, ort_error *err) {
    (void)code;
    return ort_tape_want_ref(store, chunk, err);
}

ort_status ort_dataset_request_recall(const ort_dataset *dataset, const ort_column *column, const ort_box *box,
                                      ort_error *err) {
    const ort_layout *layout = dataset->is_grid ? &column->layout : &dataset->layout;
    for (unsigned level = 0; dataset->store->has_tape && level <= column->depth; level++)
        ORTHANT_TRY(
            ort_visit_chunks(dataset->store, layout, &column->streams[level].root, box, want, dataset->store, err));
    return ORTHANT_OK;
}

static ort_status swap_in(ort_object_writer *writer, const ort_ref *next, ort_head *base, ort_buffer *stored,
                          ort_error *err) {
    enum { MOST_TRIES = 100 };
    ort_store *store = writer->store;
    ort_status status = ORTHANT_CONFLICT;
    for (int tries = 0; tries < MOST_TRIES && status == ORTHANT_CONFLICT; tries++) {
        ort_head head;
        ORTHANT_TRY(ort_head_load(store, stored, &head, err));
        if (ort_ref_equal(&head.catalogue, next)) return ORTHANT_OK; /* by a swap whose answer was lost */
        if (!ort_ref_equal(&head.catalogue, &base->catalogue))
            return ort_fail(err, ORTHANT_CONFLICT,
                            "another command changed the archive of '%s' first; run this one again", store->location);
        if (head.collections != base->collections) ORTHANT_TRY(ort_check_unswept(store, &head, &writer->written, err));
        head.catalogue = *next;
        status = ort_head_swap(store, stored, &head, err);
        if (status == ORTHANT_OK) base->collections = head.collections;
    }
    return status;
}

/* The objects are kept even on failure, since the swap may have succeeded. If it did not, gc removes them. */
ort_status ort_catalogue_publish(const ort_catalogue *catalogue, ort_object_writer *writer, ort_head *base,
                                 ort_error *err) {
    ort_ref next;
    ORTHANT_TRY(ort_catalogue_write(catalogue, writer, &next, err));
    ort_buffer stored = {0};
    ort_status status = swap_in(writer, &next, base, &stored, err);
    ort_buffer_free(&stored);
    writer->written.size = 0;
    if (status == ORTHANT_OK) base->catalogue = next;
    return status;
}
