#include "prune/prefetcher.h"

#include <stdlib.h>

#include "tree/cells.h"
#include "tree/patch.h"

enum {
    BATCHES = 8,                                /* of chunks, ahead of the walk */
    BATCH_BYTES = ORTHANT_HINT_BYTES / BATCHES, /* large enough for a stripe's chunks to share requests */
    BATCH_REFS = 2048,
};

/* The nodes of one height that must be read, in order. They are found by going through their parents' pages. */
typedef struct level {
    ort_buffer codes, refs; /* found and hinted; a ref for each stream */
    size_t taken;
    ort_page *pages; /* of the current parent, for each stream */
    uint64_t parent_code;
    unsigned slot; /* the next in those pages */
} level;

struct ort_prefetcher {
    const ort_program *program;
    const ort_box *window;
    unsigned root_height;
    level levels[ORTHANT_MAX_HEIGHT + 1];
    uint64_t batch_ends[BATCHES]; /* the code after each batch's last leaf, in a ring */
    size_t batches;
    bool is_done;
    const ort_entry **view;
    ort_buffer column;
    ort_arena arena;
};

static bool is_hinted(const ort_program_stream *stream) {
    return ort_stream_is_walked(stream) && ort_store_takes_hints(stream->store);
}

static size_t found_in(const level *nodes) { return nodes->codes.size / sizeof(uint64_t); }
static uint64_t code_of(const level *nodes, size_t i) { return ((const uint64_t *)nodes->codes.bytes)[i]; }

static const ort_ref *refs_of(const ort_prefetcher *prefetcher, const level *nodes, size_t i) {
    return (const ort_ref *)nodes->refs.bytes + i * prefetcher->program->stream_count;
}

/* Gives the bytes of the node at `slot`, if it must be read. */
static uint64_t consider(ort_prefetcher *prefetcher, ort_pruner *pruner, unsigned height) {
    const ort_program *program = prefetcher->program;
    const ort_layout *layout = &program->space.layout;
    level *nodes = &prefetcher->levels[height];
    uint64_t code = nodes->parent_code + ((uint64_t)nodes->slot << (height * ORTHANT_PAGE_LEVELS)), bytes = 0;
    if (height == prefetcher->root_height ? nodes->slot : code >> ort_layout_levels(layout)) return 0;
    ort_orthant node = {ort_layout_box(layout, height * ORTHANT_PAGE_LEVELS, code), prefetcher->view};
    if (!node.box.cells ||
        (prefetcher->window && !ort_box_intersect(layout->dimensions, &node.box, prefetcher->window).cells))
        return 0;
    node.described = node.box.cells;
    for (size_t i = 0; i < program->stream_count; i++) prefetcher->view[i] = &nodes->pages[i].children[nodes->slot];
    ort_pruner_enter(pruner, &node);
    if (!ort_must_read(pruner)) return 0;
    ort_buffer_add_u64(&nodes->codes, code);
    for (size_t i = 0; i < program->stream_count; i++) {
        ort_buffer_add(&nodes->refs, &prefetcher->view[i]->ref, sizeof(ort_ref));
        bytes += prefetcher->view[i]->ref.size;
    }
    return bytes;
}

/* A store gets all its streams in one call, since those that lie side by side can share a request. */
static void hint(ort_prefetcher *prefetcher, const level *nodes) {
    const ort_program_stream *streams = prefetcher->program->streams;
    size_t count = prefetcher->program->stream_count;
    for (size_t first = 0, earlier; first < count; first++) {
        for (earlier = 0;
             earlier < first && !(is_hinted(&streams[earlier]) && streams[earlier].store == streams[first].store);)
            earlier++;
        if (!is_hinted(&streams[first]) || earlier < first) continue;
        prefetcher->column.size = 0;
        for (size_t node = 0; node < found_in(nodes); node++)
            for (size_t i = first; i < count; i++)
                if (streams[i].store == streams[first].store)
                    ort_buffer_add(&prefetcher->column, refs_of(prefetcher, nodes, node) + i, sizeof(ort_ref));
        (nodes == prefetcher->levels ? ort_prefetch_with_bases : ort_prefetch)(
            streams[first].store, (const ort_ref *)prefetcher->column.bytes, prefetcher->column.size / sizeof(ort_ref));
    }
}

static ort_status find_batch(ort_prefetcher *prefetcher, ort_pruner *pruner, unsigned height, ort_error *err);

/* Loads the pages of the next parent. Leaves `slot` at the end if there is none. */
static ort_status enter_parent(ort_prefetcher *prefetcher, ort_pruner *pruner, unsigned height, ort_error *err) {
    if (height == prefetcher->root_height) return ORTHANT_OK;
    level *nodes = &prefetcher->levels[height], *parents = nodes + 1;
    if (parents->taken == found_in(parents)) ORTHANT_TRY(find_batch(prefetcher, pruner, height + 1, err));
    if (!found_in(parents)) return ORTHANT_OK;
    const ort_ref *refs = refs_of(prefetcher, parents, parents->taken);
    nodes->parent_code = code_of(parents, parents->taken++);
    nodes->slot = 0;
    for (size_t i = 0; i < prefetcher->program->stream_count; i++) {
        const ort_program_stream *stream = &prefetcher->program->streams[i];
        if (!ort_stream_is_walked(stream)) continue;
        ORTHANT_TRY(ort_page_load(stream->store, &(ort_entry){.ref = refs[i]}, &nodes->pages[i], err));
        stream->store->bytes_read -= refs[i].size; /* the walk will count it */
    }
    return ORTHANT_OK;
}

/* Replaces the nodes that were found at this height with the next ones, of which there are none at the end. */
static ort_status find_batch(ort_prefetcher *prefetcher, ort_pruner *pruner, unsigned height, ort_error *err) {
    level *nodes = &prefetcher->levels[height];
    nodes->codes.size = nodes->refs.size = nodes->taken = 0;
    for (uint64_t bytes = 0; bytes < BATCH_BYTES && nodes->refs.size < BATCH_REFS * sizeof(ort_ref); nodes->slot++) {
        if (nodes->slot == ORTHANT_PAGE_ENTRIES) ORTHANT_TRY(enter_parent(prefetcher, pruner, height, err));
        if (nodes->slot == ORTHANT_PAGE_ENTRIES) break;
        bytes += consider(prefetcher, pruner, height);
        if (nodes->codes.failed || nodes->refs.failed) return ort_no_memory(err);
    }
    hint(prefetcher, nodes);
    return ORTHANT_OK;
}

ort_status ort_prefetcher_advance(ort_prefetcher *prefetcher, ort_pruner *pruner, uint64_t code, ort_error *err) {
    const level *leaves = prefetcher->levels;
    while (!prefetcher->is_done && prefetcher->batch_ends[prefetcher->batches % BATCHES] <= code) {
        prefetcher->is_done = true;
        ORTHANT_TRY(find_batch(prefetcher, pruner, 0, err));
        prefetcher->is_done = !found_in(leaves);
        if (!prefetcher->is_done)
            prefetcher->batch_ends[prefetcher->batches++ % BATCHES] = code_of(leaves, found_in(leaves) - 1) + 1;
    }
    return ORTHANT_OK;
}

/* The root is the first child of a parent of its own. */
static bool set_up(ort_prefetcher *prefetcher) {
    size_t count = prefetcher->program->stream_count;
    for (unsigned height = 0; height <= prefetcher->root_height; height++) {
        level *nodes = &prefetcher->levels[height];
        nodes->slot = height == prefetcher->root_height ? 0 : ORTHANT_PAGE_ENTRIES;
        if (!(nodes->pages = ort_arena_zeroed(&prefetcher->arena, count * sizeof *nodes->pages))) return false;
    }
    for (size_t i = 0; i < count; i++) {
        const ort_program_stream *stream = &prefetcher->program->streams[i];
        if (ort_stream_is_walked(stream))
            prefetcher->levels[prefetcher->root_height].pages[i].children[0] =
                stream->column->streams[stream->level].root;
    }
    return (prefetcher->view = ort_arena_zeroed(&prefetcher->arena, count * sizeof(void *)));
}

ort_status ort_prefetcher_open(const ort_program *program, const ort_box *window, ort_prefetcher **out,
                               ort_error *err) {
    bool is_useful = false;
    for (size_t i = 0; i < program->stream_count; i++) is_useful |= is_hinted(&program->streams[i]);
    if (!(*out = is_useful ? malloc(sizeof **out) : NULL)) return is_useful ? ort_no_memory(err) : ORTHANT_OK;
    **out = (ort_prefetcher){program, window, ort_index_height(&program->space.layout)};
    if (set_up(*out)) return ORTHANT_OK;
    ort_prefetcher_close(*out);
    *out = NULL;
    return ort_no_memory(err);
}

void ort_prefetcher_close(ort_prefetcher *prefetcher) {
    if (!prefetcher) return;
    for (unsigned height = 0; height <= prefetcher->root_height; height++) {
        ort_buffer_free(&prefetcher->levels[height].codes);
        ort_buffer_free(&prefetcher->levels[height].refs);
    }
    ort_buffer_free(&prefetcher->column);
    ort_arena_free(&prefetcher->arena);
    free(prefetcher);
}
