#include "dataset/reach.h"

#include "base/threads.h"
#include "dataset/named.h"
#include "store/tape/catalogue.h"
#include "tree/patch.h"

enum { MOST_CHUNKS = 1 << 14 };

bool ort_reach_has(const ort_reachable *reach, uint64_t object) {
    return ort_hashset_next(&reach->known_objects, object, &(size_t){0});
}

static ort_status add_object(ort_reachable *reach, const ort_ref *ref, ort_error *err) {
    if (!ref->size || ort_reach_has(reach, ref->object)) return ORTHANT_OK;
    ort_buffer_add_u64(&reach->objects, ref->object);
    return !reach->objects.failed && ort_hashset_add(&reach->known_objects, ref->object, 1) ? ORTHANT_OK
                                                                                            : ort_no_memory(err);
}

/* For one offset, no two objects have the same hash, so the hash and the offset identify a piece. */
static bool is_known(const ort_reachable *reach, const ort_ref *ref) {
    uint64_t item;
    for (size_t probe = 0;
         (item = ort_hashset_next(&reach->known_pieces, ort_hash_mix(ref->object, ref->offset), &probe));)
        if (item == ref->offset + 1) return true;
    return !ref->size;
}

static ort_status add_piece(ort_reachable *reach, const ort_ref *ref, ort_error *err) {
    if (!ort_hashset_add(&reach->known_pieces, ort_hash_mix(ref->object, ref->offset), ref->offset + 1))
        return ort_no_memory(err);
    return add_object(reach, ref, err);
}

static ort_status report(ort_reachable *reach, const ort_ref *ref, ort_status status, ort_error *err) {
    return status != ORTHANT_OK && reach->on_failure ? reach->on_failure(reach, ref, status, err) : status;
}

static ort_status flush_chunks(ort_reachable *reach, ort_error *err) {
    ORTHANT_TRY(ort_buffer_status(&reach->chunks, err));
    size_t count = reach->chunks.size / sizeof(ort_ref);
    reach->chunks.size = reach->chunk_bytes = 0;
    return count ? reach->on_chunks(reach, (const ort_ref *)reach->chunks.bytes, count, err) : ORTHANT_OK;
}

static ort_status add_chunk(ort_reachable *reach, const ort_ref *ref, ort_error *err) {
    ORTHANT_TRY(add_object(reach, ref, err));
    if (!reach->on_chunks || !ref->size) return ORTHANT_OK;
    ort_buffer_add(&reach->chunks, ref, sizeof *ref);
    reach->chunk_bytes += ref->size;
    bool is_full = reach->chunk_bytes >= ORTHANT_HINT_BYTES || reach->chunks.size >= MOST_CHUNKS * sizeof *ref;
    return is_full ? flush_chunks(reach, err) : ORTHANT_OK;
}

static ort_status add_bases(ort_reachable *reach, const ort_ref *ref, ort_error *err) {
    if (!ort_may_be_patch(ref)) return ORTHANT_OK;
    ort_buffer bytes = {0};
    ort_patch patch;
    ort_status status = ort_patch_load(reach->store, ref, &bytes, &patch, err);
    ort_buffer_free(&bytes);
    if (status != ORTHANT_OK) return report(reach, ref, status, err);
    for (unsigned i = 0; i < patch.base_count; i++) ORTHANT_TRY(add_chunk(reach, &patch.bases[i], err));
    return ORTHANT_OK;
}

static ort_status add_patched(ort_reachable *reach, const ort_ref *ref, ort_error *err) {
    ORTHANT_TRY(add_chunk(reach, ref, err));
    return add_bases(reach, ref, err);
}

static ort_status add_entry(ort_reachable *reach, const ort_entry *entry, unsigned height, ort_error *err) {
    if (!height) return add_patched(reach, &entry->ref, err);
    if (is_known(reach, &entry->ref)) return ORTHANT_OK;
    ORTHANT_TRY(ort_check_interrupt(err));
    ORTHANT_TRY(add_piece(reach, &entry->ref, err));
    ort_page page;
    ort_status status = ort_page_load(reach->store, entry, &page, err);
    if (page.is_patch) { /* first, so that damage to a base is reported as that base's */
        ort_error failure = status == ORTHANT_OK ? (ort_error){0} : *err;
        ORTHANT_TRY(add_bases(reach, &entry->ref, err));
        ORTHANT_TRY(flush_chunks(reach, err));
        if (status != ORTHANT_OK) *err = failure;
    }
    if (status != ORTHANT_OK) return report(reach, &entry->ref, status, err);
    ort_ref pages[ORTHANT_PAGE_ENTRIES];
    size_t count = 0;
    for (size_t i = 0; height > 1 && i < ORTHANT_PAGE_ENTRIES; i++)
        if (!is_known(reach, &page.children[i].ref)) pages[count++] = page.children[i].ref;
    ort_prefetch(reach->store, pages, count);
    for (size_t i = 0; i < ORTHANT_PAGE_ENTRIES; i += (size_t)1 << page.children[i].shared_levels)
        ORTHANT_TRY(add_entry(reach, &page.children[i], height - 1, err));
    return ORTHANT_OK;
}

static ort_status add_column(ort_reachable *reach, const ort_dataset *version, const ort_column *column,
                             ort_error *err) {
    unsigned height = ort_index_height(version->is_grid ? &column->layout : &version->layout);
    ort_status status = ORTHANT_OK;
    reach->column = column->name;
    for (unsigned level = 0; level <= column->depth && status == ORTHANT_OK; level++)
        status = add_entry(reach, &column->streams[level].root, height, err);
    if (status == ORTHANT_OK) status = flush_chunks(reach, err);
    reach->column = NULL;
    return status;
}

static ort_status add_version(ort_reachable *reach, ort_dataset *version, ort_error *err) {
    ORTHANT_TRY(add_piece(reach, &version->manifest, err));
    ORTHANT_TRY(add_patched(reach, &version->provenance, err));
    ORTHANT_TRY(flush_chunks(reach, err));
    for (size_t i = 0; i < version->column_count; i++) {
        const ort_ref *page = &version->pages[i / ORTHANT_PAGE_COLUMNS].ref;
        const ort_column *column;
        ORTHANT_TRY(add_object(reach, page, err));
        ort_status status = ort_dataset_column(version, i, &column, err);
        ORTHANT_TRY(status == ORTHANT_OK ? add_column(reach, version, column, err) : report(reach, page, status, err));
        if (status != ORTHANT_OK) i += ORTHANT_PAGE_COLUMNS - 1;
    }
    return ORTHANT_OK;
}

static ort_status add_named(ort_reachable *reach, const ort_named *named, ort_error *err) {
    for (size_t i = 0; i < named->piece_count; i++) {
        if (is_known(reach, &named->pieces[i])) continue;
        ORTHANT_TRY(add_piece(reach, &named->pieces[i], err));
        ORTHANT_TRY(add_chunk(reach, &named->pieces[i], err));
    }
    ORTHANT_TRY(flush_chunks(reach, err));
    for (const ort_ref *manifest = named->children; manifest < named->children + named->child_count; manifest++) {
        if (is_known(reach, manifest)) continue;
        ort_dataset *child = NULL;
        ort_status status = ort_version_open(reach->store, manifest, &child, err);
        status = status == ORTHANT_OK ? add_version(reach, child, err) : report(reach, manifest, status, err);
        ort_dataset_close(child);
        ORTHANT_TRY(status);
    }
    return ORTHANT_OK;
}

static ort_status add_abstracts(ort_reachable *reach, ort_dataset *version, ort_error *err) {
    const ort_named *list;
    size_t count;
    ORTHANT_TRY(add_object(reach, &version->named_list, err));
    ort_status status = ort_named_list(version, &list, &count, err);
    if (status != ORTHANT_OK) return report(reach, &version->named_list, status, err);
    for (size_t i = 0; i < version->named_count && status == ORTHANT_OK; i++) { /* with the definitions */
        reach->abstract = list[i].name;
        status = add_named(reach, &list[i], err);
    }
    reach->abstract = NULL;
    return status;
}

ort_status ort_reach_add(ort_reachable *reach, ort_store *store, const ort_ref *manifest, uint64_t oldest,
                         ort_error *err) {
    reach->store = store;
    reach->version = 0;
    for (ort_ref ref = *manifest;; reach->version--) {
        ort_dataset *version;
        ort_status status = ort_version_open(store, &ref, &version, err);
        if (status != ORTHANT_OK) return report(reach, &ref, status, err);
        reach->version = version->version;
        if (!is_known(reach, &ref)) status = add_version(reach, version, err);
        if (status == ORTHANT_OK) status = add_abstracts(reach, version, err);
        ref = version->previous;
        ort_dataset_close(version);
        if (status != ORTHANT_OK || reach->version <= oldest) return status;
    }
}

ort_status ort_reach_add_catalogue(ort_reachable *reach, ort_store *store, const ort_ref *ref, ort_error *err) {
    ort_catalogue catalogue = {0};
    ort_status status = ort_catalogue_load(store, ref, &catalogue, err);
    for (size_t i = 0; i < ort_catalogue_count(&catalogue); i++) {
        const ort_archived_pack *pack = ort_catalogue_at(&catalogue, i);
        for (size_t k = 0; status == ORTHANT_OK && k < pack->kept_count; k++)
            status = add_object(reach, &pack->kept[k].copy, err);
    }
    ort_catalogue_free(&catalogue);
    return status == ORTHANT_OK ? add_object(reach, ref, err) : status;
}

void ort_reach_free(ort_reachable *reach) {
    ort_buffer_free(&reach->objects);
    ort_buffer_free(&reach->chunks);
    ort_hashset_free(&reach->known_objects);
    ort_hashset_free(&reach->known_pieces);
    *reach = (ort_reachable){0};
}
