/* index.h: one stream's abstracts and chunk references, as a copy-on-write tree of pages.
 *
 * A page holds the nodes six levels below its own, so a reader loads only the subtrees that it enters. An
 * entry at height 0 refers to a chunk, and one above to a page. An empty entry means that the column is
 * absent there, so a column that only some files have costs nothing elsewhere. */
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
    /* Of a leaf under a node that the criterion did not split: that node's level. The leaf then shares the node's chunk
     * and abstract, whose bounds hold for it but whose counts and sum are not its own. */
    uint8_t shared_levels;
} ort_entry;

typedef struct ort_page {
    ort_entry children[ORTHANT_PAGE_ENTRIES];
    bool is_patch; /* see tree/patch.h */
} ort_page;

static inline unsigned ort_index_height(const ort_layout *layout) {
    return (ort_layout_levels(layout) + ORTHANT_PAGE_LEVELS - 1) / ORTHANT_PAGE_LEVELS;
}

/* `previous` may be NULL. */
void ort_entry_write(const ort_entry *entry, const ort_ref *previous, ort_buffer *out);
ort_entry ort_entry_read(ort_cursor *cursor, const ort_ref *previous);

ORTHANT_MUST_USE ort_status ort_page_load(ort_store *store, const ort_entry *parent, ort_page *out, ort_error *err);

/* Builds an index from the bottom up, with one open page at each height. All zeros is an empty one. */
typedef struct ort_index_builder {
    struct ort_open_page *open; /* by the height of their entries */
    unsigned heights;
} ort_index_builder;

/* `code` is that of the entry's first leaf, and must rise from call to call. Leaves that share a chunk are added once.
 */
ORTHANT_MUST_USE ort_status ort_index_add(ort_index_builder *builder, ort_object_writer *writer, unsigned height,
                                          uint64_t code, const ort_entry *entry, ort_error *err);

/* Starts from all of an existing index that lies before the leaf `code`, and gives that leaf's entry,
 * which may be empty. */
ORTHANT_MUST_USE ort_status ort_index_resume(ort_index_builder *builder, ort_object_writer *writer,
                                             const ort_entry *root, unsigned height, uint64_t code, ort_entry *leaf,
                                             ort_error *err);

ORTHANT_MUST_USE ort_status ort_index_finish(ort_index_builder *builder, ort_object_writer *writer, unsigned height,
                                             ort_entry *root, ort_error *err);
/* The same after an append to the index `earlier`. The last pages may be stored as patches to that one's. */
ORTHANT_MUST_USE ort_status ort_index_finish_append(ort_index_builder *builder, ort_object_writer *writer,
                                                    const ort_layout *layout, const ort_entry *earlier,
                                                    unsigned earlier_height, ort_entry *root, ort_error *err);
void ort_index_builder_free(ort_index_builder *builder);
