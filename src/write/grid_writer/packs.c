#include "write/grid_writer/packs.h"

static ort_status store_leaving(void *context, ort_error *err) {
    const ort_pack_writer *packs = context;
    ort_store *store = packs->objects->store;
    ort_part whole = {packs->leaving.bytes.bytes, packs->leaving.bytes.size};
    return store->calls->put(store, ort_object_key(packs->leaving.object).text, &whole, 1, err);
}

static ort_status start_storing(ort_pack_writer *packs, ort_error *err) {
    ORTHANT_TRY(ort_background_wait(&packs->storing, err));
    struct ort_open_pack stored = packs->leaving;
    packs->leaving = packs->filling;
    packs->filling = stored;
    packs->filling.bytes.size = 0;
    return ort_background_start(&packs->storing, store_leaving, packs, err);
}

ort_status ort_pack_add(ort_pack_writer *packs, const void *bytes, ort_ref *ref, ort_error *err) {
    size_t filled = packs->filling.bytes.size;
    if (packs->is_strict && filled && filled + ref->size > packs->pack_bytes) ORTHANT_TRY(start_storing(packs, err));
    if (!packs->filling.bytes.size) ORTHANT_TRY(ort_reserve_pack(packs->objects, &packs->filling.object, err));
    ref->object = packs->filling.object;
    ref->offset = packs->filling.bytes.size;
    ort_buffer_add(&packs->filling.bytes, bytes, ref->size);
    packs->bytes_written += ref->size;
    return ort_buffer_status(&packs->filling.bytes, err);
}

ort_status ort_pack_store_if_full(ort_pack_writer *packs, ort_error *err) {
    return packs->filling.bytes.size > packs->pack_bytes ? start_storing(packs, err) : ORTHANT_OK;
}

ort_status ort_pack_store_all(ort_pack_writer *packs, ort_error *err) {
    if (packs->filling.bytes.size) ORTHANT_TRY(start_storing(packs, err));
    return ort_background_wait(&packs->storing, err);
}

void ort_pack_writer_free(ort_pack_writer *packs) {
    ort_background_abandon(&packs->storing);
    ort_buffer_free(&packs->filling.bytes);
    ort_buffer_free(&packs->leaving.bytes);
}
