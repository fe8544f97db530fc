/* index.h: the index of one stream of values: a copy-on-write tree of pages, whose entries hold statistics (abstracts)
 * and references.
 *
 * A page holds the 64 nodes six levels below its own, so a reader loads only the subtrees that it enters. An entry at
 * height 0 refers to a chunk, and a higher one to a page. An empty entry means that the column is absent there. */
#pragma once

#include "store/object.h"
#include "tree/abstract.h"
#include "tree/layout.h"

enum {
    ORTHANT_PAGE_LEVELS = 6,
    ORTHANT_PAGE_ENTRIES = 1 << ORTHANT_PAGE_LEVELS,
    ORTHANT_MAX_HEIGHT = ORTHANT_MAX_LEVELS / ORTHANT_PAGE_LEVELS,
};

typedef struct ort_entry {
    ort_abstract abstract;
    ort_ref ref;
    /* If not 0, this leaf is one of 2^shared_levels that are stored as one chunk. They share one abstract, whose min
     * and max bound this leaf, but whose counts and sum cover them all. */
    uint8_t shared_levels;
} ort_entry;

typedef struct ort_page {
    ort_entry children[ORTHANT_PAGE_ENTRIES];
    bool is_patch; /* whether the page is stored as a change to an earlier version of itself */
} ort_page;

static inline unsigned ort_index_height(const ort_layout *layout) {
    return (ort_layout_levels(layout) + ORTHANT_PAGE_LEVELS - 1) / ORTHANT_PAGE_LEVELS;
}

/* Serialises an entry. Its reference is encoded relative to `previous`, which may be NULL. */
void ort_entry_write(const ort_entry *entry, const ort_ref *previous, ort_buffer *out);
ort_entry ort_entry_read(ort_cursor *cursor, const ort_ref *previous);

ORTHANT_MUST_USE ort_status ort_page_load(ort_store *store, const ort_entry *parent, ort_page *out, ort_error *err);

/* Builds an index from the bottom up, with one unfinished page at each height. A zeroed struct is an empty builder. */
typedef struct ort_index_builder {
    struct ort_open_page *open; /* the unfinished pages, indexed by the height of their entries */
    unsigned heights;
} ort_index_builder;

/* Adds an entry. `code` locates its first leaf, and must rise from call to call. Add a shared chunk only once. */
ORTHANT_MUST_USE ort_status ort_index_add(ort_index_builder *builder, ort_object_writer *writer, unsigned height,
                                          uint64_t code, const ort_entry *entry, ort_error *err);

/* Fills the builder with all entries of the index `root` that lie before the leaf `code`, so that an append can
 * continue from there. Sets `*leaf` to that leaf's old entry, which may be empty. */
ORTHANT_MUST_USE ort_status ort_index_resume(ort_index_builder *builder, ort_object_writer *writer,
                                             const ort_entry *root, unsigned height, uint64_t code, ort_entry *leaf,
                                             ort_error *err);

ORTHANT_MUST_USE ort_status ort_index_finish(ort_index_builder *builder, ort_object_writer *writer, unsigned height,
                                             ort_entry *root, ort_error *err);
/* Like ort_index_finish, after an append to the index `earlier`. Pages that can still grow may be stored as patches. */
ORTHANT_MUST_USE ort_status ort_index_finish_append(ort_index_builder *builder, ort_object_writer *writer,
                                                    const ort_layout *layout, const ort_entry *earlier,
                                                    unsigned earlier_height, ort_entry *root, ort_error *err);
void ort_index_builder_free(ort_index_builder *builder);
