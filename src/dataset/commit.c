/* Making a version: its directory and manifest are stored, and then the head is swapped. */
#include "base/threads.h"
#include "dataset/deferred.h"
#include "dataset/named.h"
#include "dataset/removals.h"
#include "dataset/texts.h"
#include "dataset/versions.h"
#include "store/listing.h"
#include "tree/patch.h"

static void write_dimensions(const ort_contents *contents, ort_buffer *manifest) {
    ort_buffer_add_varint(manifest, contents->dimension_count);
    ort_buffer_add_varint(manifest, (uint64_t)contents->growing + 1);
    for (size_t i = 0; i < contents->dimension_count; i++) {
        ort_buffer_add_text(manifest, contents->dimensions[i].name);
        ort_buffer_add_varint(manifest, contents->dimensions[i].length);
    }
}

/* Refuses names and attributes that a reader would reject as damage. */
static ort_status check_texts(const ort_contents *contents, ort_error *err) {
    for (size_t i = 0; i < contents->dimension_count; i++)
        if (!ort_is_utf8(contents->dimensions[i].name))
            return ort_fail(err, ORTHANT_BAD_DATA, "the name of dimension '%s' is not UTF-8",
                            contents->dimensions[i].name);
    for (const ort_column *column = contents->columns; column < contents->columns + contents->column_count; column++) {
        if (!ort_is_utf8(column->name))
            return ort_fail(err, ORTHANT_BAD_DATA, "the name of column '%s' is not UTF-8", column->name);
        if (*column->attributes && !(contents->is_grid ? ort_is_json_object : ort_is_utf8)(column->attributes))
            return ort_fail(err, ORTHANT_BAD_DATA, "the attributes of '%s' are not a JSON object", column->name);
    }
    return ORTHANT_OK;
}

static ort_status write_contents(const ort_dataset *base, ort_object_writer *writer, const ort_contents *contents,
                                 ort_buffer *manifest, ort_buffer *page, ort_error *err) {
    ort_ref ref, previous = {0};
    ORTHANT_TRY(check_texts(contents, err));
    ORTHANT_TRY(ort_write_patched(writer, contents->provenance,
                                  contents->kept_steps ? &base->provenance : &(ort_ref){0}, &ref, err));
    ort_buffer_add_varint(manifest, base->version + 1);
    ort_ref_write(&base->manifest, NULL, manifest);
    ort_buffer_add_varint(manifest, ort_wall_milliseconds());
    ort_buffer_add_byte(manifest, contents->is_grid ? ORTHANT_KIND_GRID : ORTHANT_KIND_EVENTS);
    if (contents->is_grid) write_dimensions(contents, manifest);
    else ort_layout_write(&contents->layout, manifest);
    ort_ref_write(&ref, NULL, manifest);
    ort_buffer_add_varint(manifest, contents->column_count);
    for (size_t first = 0; first < contents->column_count; first += ORTHANT_PAGE_COLUMNS, previous = ref) {
        page->size = 0;
        for (size_t i = first; i < ORTHANT_MIN(first + ORTHANT_PAGE_COLUMNS, contents->column_count); i++)
            ort_column_write(&contents->columns[i], contents->is_grid, page);
        ORTHANT_TRY(ort_write_index(writer, page, &ref, err));
        ort_buffer_add_text(manifest, contents->columns[first].name);
        ort_ref_write(&ref, &previous, manifest);
    }
    return ORTHANT_OK;
}

static ort_status write_named(const ort_dataset *listing, ort_object_writer *writer, ort_buffer *manifest,
                              ort_buffer *page, ort_error *err) {
    ort_ref ref;
    page->size = 0;
    ort_buffer_add_varint(page, listing->named_count);
    for (size_t i = 0; i < listing->named_count; i++) ort_named_write(&listing->named[i], page);
    ORTHANT_TRY(ort_write_index(writer, page, &ref, err));
    ort_ref_write(&ref, NULL, manifest);
    return ORTHANT_OK;
}

/* A gc removes only unused objects that it listed before its swap, and that are older than the time that it put in the
 * head. So objects that are there and not that old are safe, as long as that head is the one to be replaced, and no gc
 * still means to remove an earlier object of the same name. */
ort_status ort_check_unswept(ort_store *store, const ort_head *head, const ort_buffer *objects, ort_error *err) {
    ORTHANT_TRY(ort_removals_check(store, objects, err));
    ort_listing listing = {0};
    ort_status status = ort_listing_load(store, &listing, err);
    for (ort_cursor cursor = ort_cursor_over(objects); status == ORTHANT_OK && cursor.left;) {
        const ort_listed *found = ort_listing_find(&listing, ort_object_key(ort_cursor_u64(&cursor)).text);
        if (!found || found->written < head->swept_before)
            status =
                ort_fail(err, ORTHANT_CONFLICT,
                         "a gc of '%s' took this command's objects for abandoned, as they were older than its --grace",
                         store->location);
    }
    ort_listing_free(&listing);
    return status;
}

static ort_status outcome_unknown(ort_status status, bool *published, ort_error *err) {
    *published = true;
    return ort_wrap(err, status, "the new version may or may not have been committed, which 'orthant log' will tell");
}

/* The head has moved on: by another writer, or by a swap of our own whose answer was lost. */
static ort_status find_winner(ort_store *store, const ort_head *head, const ort_commit *commit, bool *published,
                              ort_error *err) {
    ort_dataset *newest;
    ort_ref winner = {0};
    ort_status status = ort_version_open(store, &head->manifest, &newest, err);
    if (status != ORTHANT_OK) return outcome_unknown(status, published, err);
    if (newest->version >= commit->version) status = ort_version_find(store, head, commit->version, &winner, err);
    ort_dataset_close(newest);
    if (status != ORTHANT_OK) return outcome_unknown(status, published, err);
    if ((*published = ort_ref_equal(&winner, &commit->manifest))) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_CONFLICT, "another writer changed '%s' first", store->location);
}

static ort_status swap_past_collections(const ort_dataset *base, const ort_commit *commit, ort_buffer *reloaded,
                                        bool *published, ort_error *err) {
    enum { MOST_TRIES = 100 };
    ort_head head = base->head;
    if (!base->version) head.oldest_version = commit->oldest_version;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        ORTHANT_TRY(ort_check_interrupt(err));
        head.manifest = commit->manifest;
        head.format = commit->format;
        ort_status status = ort_head_swap(base->store, tries ? reloaded : &base->stored_head, &head, err);
        if ((*published = status == ORTHANT_OK)) return status;
        if (status == ORTHANT_INVALID) return status;
        if (status == ORTHANT_CONFLICT) status = ort_head_load(base->store, reloaded, &head, err);
        if (status != ORTHANT_OK) return outcome_unknown(status, published, err);
        if (!ort_ref_equal(&head.manifest, &base->manifest))
            return find_winner(base->store, &head, commit, published, err);
        ORTHANT_TRY(ort_check_unswept(base->store, &head, commit->objects, err));
    }
    return ort_fail(err, ORTHANT_CONFLICT, "the head of '%s' keeps changing", base->store->location);
}

ort_status ort_dataset_publish(const ort_dataset *base, const ort_commit *commit, bool *published, ort_error *err) {
    ort_buffer reloaded = {0};
    *published = false;
    ORTHANT_TRY(ort_dataset_check_changeable(base, err));
    ort_status status = swap_past_collections(base, commit, &reloaded, published, err);
    ort_buffer_free(&reloaded);
    return status == ORTHANT_CONFLICT && !*published
               ? ort_wrap(err, status, "nothing was committed, so run the command again")
               : status;
}

ort_status ort_manifest_write(const ort_dataset *base, ort_object_writer *writer, const ort_contents *contents,
                              const ort_dataset *listing, ort_ref *out, ort_error *err) {
    ort_buffer manifest = {0}, page = {0};
    ort_status status = write_contents(base, writer, contents, &manifest, &page, err);
    if (status == ORTHANT_OK && listing && listing->named_count)
        status = write_named(listing, writer, &manifest, &page, err);
    if (status == ORTHANT_OK) status = ort_write_index(writer, &manifest, out, err);
    ort_buffer_free(&manifest);
    ort_buffer_free(&page);
    return status == ORTHANT_OK ? ort_flush_index(writer, err) : status;
}
