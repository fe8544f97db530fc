#include "tree/index.h"

#include <stdlib.h>
#include <string.h>

#include "tree/patch.h"

enum { SHARED_FLAG = ORTHANT_PAGE_ENTRIES };

typedef struct ort_open_page {
    ort_buffer bytes;
    uint64_t code; /* of its first leaf */
    ort_abstract merged;
    ort_ref last;
    ort_ref earlier; /* the page that it may be a patch to */
} open_page;

static uint64_t leaves_under(unsigned height) { return (uint64_t)1 << (height * ORTHANT_PAGE_LEVELS); }

void ort_entry_write(const ort_entry *entry, const ort_ref *previous, ort_buffer *out) {
    ort_ref_write(&entry->ref, previous, out);
    if (entry->ref.size) ort_abstract_write(&entry->abstract, out);
}

ort_entry ort_entry_read(ort_cursor *cursor, const ort_ref *previous) {
    ort_entry entry = {.ref = ort_ref_read(cursor, previous)};
    if (entry.ref.size) entry.abstract = ort_abstract_read(cursor);
    return entry;
}

ort_status ort_page_load(ort_store *store, const ort_entry *parent, ort_page *out, ort_error *err) {
    memset(out, 0, sizeof *out);
    if (!parent->ref.size) return ORTHANT_OK;
    ort_buffer bytes = {0};
    ort_status status = ort_ref_load(store, &parent->ref, &bytes, err);
    out->is_patch = status == ORTHANT_OK && ort_is_patch(ort_cursor_over(&bytes));
    if (out->is_patch) status = ort_patch_apply(store, &parent->ref, &bytes, err);
    ort_cursor cursor = ort_cursor_over(&bytes);
    for (ort_ref previous = {0}; status == ORTHANT_OK && cursor.left;) {
        unsigned slot = ort_cursor_byte(&cursor), shared = slot & SHARED_FLAG ? ort_cursor_byte(&cursor) : 0;
        slot &= ~(unsigned)SHARED_FLAG;
        ort_entry entry = ort_entry_read(&cursor, &previous);
        entry.shared_levels = (uint8_t)shared;
        if (slot >= ORTHANT_PAGE_ENTRIES || shared > ORTHANT_PAGE_LEVELS || slot % (1U << shared) || cursor.failed)
            status = ort_ref_damaged(store, &parent->ref, "not an index page", err);
        else
            for (unsigned i = 0; i < 1U << shared; i++) out->children[slot + i] = entry;
        previous = entry.ref;
    }
    ort_buffer_free(&bytes);
    return status;
}

static ort_status close_page(ort_index_builder *builder, ort_object_writer *writer, unsigned height, ort_error *err) {
    if (height >= builder->heights || !builder->open[height].bytes.size) return ORTHANT_OK;
    open_page *page = &builder->open[height];
    ort_entry entry = {.abstract = page->merged};
    uint64_t code = page->code;
    ORTHANT_TRY(ort_write_patched(writer, &page->bytes, &page->earlier, &entry.ref, err));
    page->bytes.size = 0;
    *page = (open_page){.bytes = page->bytes};
    return ort_index_add(builder, writer, height + 1, code, &entry, err);
}

ort_status ort_index_add(ort_index_builder *builder, ort_object_writer *writer, unsigned height, uint64_t code,
                         const ort_entry *entry, ort_error *err) {
    if (!entry->ref.size) return ORTHANT_OK;
    for (unsigned below = 0; below < height; below++) ORTHANT_TRY(close_page(builder, writer, below, err));
    if (height >= builder->heights) {
        open_page *open = realloc(builder->open, (height + 1) * sizeof *open);
        if (!open) return ort_no_memory(err);
        memset(open + builder->heights, 0, (height + 1 - builder->heights) * sizeof *open);
        *builder = (ort_index_builder){open, height + 1};
    }
    uint64_t slot = code / leaves_under(height) % ORTHANT_PAGE_ENTRIES, page_code = code - slot * leaves_under(height);
    if (builder->open[height].code != page_code) ORTHANT_TRY(close_page(builder, writer, height, err));
    open_page *page = &builder->open[height];
    ort_buffer_add_byte(&page->bytes, (unsigned)slot | (entry->shared_levels ? SHARED_FLAG : 0));
    if (entry->shared_levels) ort_buffer_add_byte(&page->bytes, entry->shared_levels);
    ort_entry_write(entry, &page->last, &page->bytes);
    ort_abstract_merge(&page->merged, &entry->abstract);
    page->code = page_code;
    page->last = entry->ref;
    return ort_buffer_status(&page->bytes, err);
}

ort_status ort_index_resume(ort_index_builder *builder, ort_object_writer *writer, const ort_entry *root,
                            unsigned height, uint64_t code, ort_entry *leaf, ort_error *err) {
    *leaf = (ort_entry){0};
    if (code >= leaves_under(height)) return ort_index_add(builder, writer, height, 0, root, err);
    *leaf = *root;
    for (uint64_t first = 0; height--;) {
        ort_page page;
        ORTHANT_TRY(ort_page_load(writer->store, leaf, &page, err));
        const ort_entry *child = page.children;
        for (; first + leaves_under(height) <= code; first += leaves_under(height))
            ORTHANT_TRY(ort_index_add(builder, writer, height, first, child++, err));
        *leaf = *child;
    }
    return ORTHANT_OK;
}

ort_status ort_index_finish(ort_index_builder *builder, ort_object_writer *writer, unsigned height, ort_entry *root,
                            ort_error *err) {
    for (unsigned below = 0; below < height; below++) ORTHANT_TRY(close_page(builder, writer, below, err));
    *root = height < builder->heights ? (ort_entry){builder->open[height].merged, builder->open[height].last}
                                      : (ort_entry){0};
    return ORTHANT_OK;
}

/* `entry` is a root of height `from`, and becomes the entry of height `to` over the leaf `code`. */
static ort_status descend(ort_store *store, unsigned from, unsigned to, uint64_t code, ort_entry *entry,
                          ort_error *err) {
    if (to > from || code >= leaves_under(from)) *entry = (ort_entry){0};
    for (; from > to && entry->ref.size; from--) {
        ort_page page;
        ORTHANT_TRY(ort_page_load(store, entry, &page, err));
        *entry = page.children[code / leaves_under(from - 1) % ORTHANT_PAGE_ENTRIES];
    }
    return ORTHANT_OK;
}

/* A page that is complete is stored whole, so that patches stay at the end of the index. */
ort_status ort_index_finish_append(ort_index_builder *builder, ort_object_writer *writer, const ort_layout *layout,
                                   const ort_entry *earlier, unsigned earlier_height, ort_entry *root, ort_error *err) {
    unsigned height = ort_index_height(layout);
    for (unsigned below = 0; below < height && below < builder->heights; below++) {
        open_page *page = &builder->open[below];
        if (page->bytes.size && ort_layout_can_grow(layout, (below + 1) * ORTHANT_PAGE_LEVELS, page->code)) {
            ort_entry before = *earlier;
            ORTHANT_TRY(descend(writer->store, earlier_height, below + 1, page->code, &before, err));
            page->earlier = before.ref;
        }
        ORTHANT_TRY(close_page(builder, writer, below, err));
    }
    return ort_index_finish(builder, writer, height, root, err);
}

void ort_index_builder_free(ort_index_builder *builder) {
    for (unsigned height = 0; height < builder->heights; height++) ort_buffer_free(&builder->open[height].bytes);
    free(builder->open);
    *builder = (ort_index_builder){0};
}
