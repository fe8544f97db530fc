#include "prune/fingerprint.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/coordinates.h"
#include "tree/page_cache.h"

enum { PAGE_CACHE_BYTES = 1 << 20, MOST_KEPT_PAGES = 256, MOST_KEPT_BYTES = 32 << 20 };

struct ort_fingerprinter {
    const ort_program *program;
    ort_page_cache *indexes; /* by stream */
    const ort_box *box;
    const uint64_t *page; /* its first leaf, if the columns that are walked count */
    ort_status status;
    ort_error *err;
    /* These are by slot, and 0 until they are needed. The conditions of a query share most of their nodes, so the
     * prints without data, and those of recent pages, are kept from one call to the next. */
    uint64_t *own; /* of the operation and its constants */
    uint64_t *bare, *boxed;
    struct kept_page {
        uint64_t code, *prints;
    } pages[MOST_KEPT_PAGES];
    uint64_t *prints; /* those that this call uses */
    uint64_t room[];
};

ort_fingerprinter *ort_fingerprinter_open(const ort_program *program) {
    ort_fingerprinter *f = calloc(1, sizeof *f + 3 * program->node_count * sizeof *f->room);
    if (f && (f->indexes = calloc(program->stream_count + 1, sizeof *f->indexes))) {
        f->program = program;
        f->own = f->room;
        f->bare = f->own + program->node_count;
        f->boxed = f->bare + program->node_count;
        return f;
    }
    free(f);
    return NULL;
}

void ort_fingerprinter_close(ort_fingerprinter *f) {
    if (!f) return;
    for (size_t i = 0; i < f->program->stream_count; i++) ort_page_cache_free(&f->indexes[i]);
    for (size_t i = 0; i < MOST_KEPT_PAGES; i++) free(f->pages[i].prints);
    free(f->indexes);
    free(f);
}

/* Small words cancel out in ort_hash_mix, and here a collision would be a wrong answer. */
#define HASH(...) ort_hash_bytes((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

static uint64_t bits_of(double number) { return (uint64_t)(ort_scalar){.f = number}.i; }

static uint64_t of_values(ort_type type, const void *values, size_t first, size_t count) {
    size_t size = ort_type_size(type);
    if (type != ORTHANT_STR) return ort_hash_bytes((const uint8_t *)values + first * size, count * size);
    uint64_t hash = 0;
    for (size_t i = first; i < first + count; i++)
        hash = HASH(hash, ort_string_hash(((const ort_scalar *)values)[i].s));
    return hash;
}

/* What the second operand points to, for the operations in which it is an address; else 0. */
static uint64_t of_pointee(const ort_node *node) {
    if (!ort_holds_pointer(node->op)) return 0;
    const void *pointee = node->args[1]->value.p;
    if (ort_ops[node->op].payload == ORTHANT_HOLDS_CLOCK) {
        const ort_clock *clock = pointee;
        return HASH(clock->calendar, clock->months, bits_of(clock->seconds), bits_of(clock->origin));
    }
    if (ort_ops[node->op].payload == ORTHANT_HOLDS_SEARCH) {
        const ort_axis_search *search = pointee;
        return HASH(search->mode, search->is_longitude, bits_of(search->tolerance),
                    ort_hash_bytes(search->steps, search->count * sizeof *search->steps));
    }
    const ort_lookup_table *table = pointee;
    bool of_strings = (node->op == ORTHANT_LOOKUP ? node->type : node->args[0]->type) == ORTHANT_STR;
    return of_values(of_strings ? ORTHANT_STR : ORTHANT_INT, table->items, 0, table->count);
}

static uint64_t of_text(const char *text) { return ort_hash_bytes(text, strlen(text)); }

/* Fingerprints are stored, and the numbers of operations differ between releases. So an operation counts by name. */
static uint64_t of_operation(const ort_program *program, const ort_node *node) {
    uint64_t detail = node->op == ORTHANT_REDUCE ? 0 : (uint64_t)node->value.i;
    if (ort_is_constant(node) && node->type == ORTHANT_STR) detail = ort_string_hash(node->value.s);
    if (ort_reads_stream(node)) {
        const ort_program_stream *stream = &program->streams[node->value.i];
        /* A collection takes its lengths from whichever of its columns the query names first. */
        const char *name = stream->column && !ort_stream_holds_lengths(stream) ? stream->column->name : "";
        detail = HASH(stream->source, stream->type, stream->level, of_text(name));
    }
    return HASH(of_text(ort_operation_name(node)), node->type, detail, of_pointee(node));
}

static uint64_t of_cutting(const ort_layout *layout) {
    return HASH(layout->growing, ort_hash_bytes(layout->splits, layout->split_count),
                ort_hash_bytes(layout->leaf_shape, layout->dimensions * sizeof(uint64_t)));
}

static uint64_t of_steps(const ort_box *box, const ort_along *along, ort_type type) {
    bool is_fixed = along->dimension < 0;
    size_t first = is_fixed ? 0 : box->start[along->dimension], count = is_fixed ? 1 : box->size[along->dimension];
    return HASH((uint64_t)along->dimension, along->table ? of_values(type, along->table, first, count) : 0);
}

/* The checksum of a page covers those of its chunks. */
static uint64_t of_chunks(ort_fingerprinter *f, int number) {
    if (number < 0 || !f->page || f->status != ORTHANT_OK) return 0;
    const ort_program_stream *stream = &f->program->streams[number];
    ort_page_cache *index = &f->indexes[number];
    if (!index->store)
        *index = (ort_page_cache){stream->store, &stream->column->streams[stream->level].root,
                                  ort_index_height(&f->program->space.layout), PAGE_CACHE_BYTES};
    ort_entry entry = {0};
    f->status = ort_page_cache_find(index, ORTHANT_MIN(index->height, 1), *f->page, &entry, f->err);
    return HASH(entry.ref.size, entry.ref.checksum, of_chunks(f, stream->parent));
}

static uint64_t of_data(ort_fingerprinter *f, int number) {
    const ort_program_stream *stream = &f->program->streams[number];
    const ort_layout *layout = &f->program->space.layout;
    switch (stream->source) {
    case ORTHANT_FROM_TREE: return of_chunks(f, number);
    case ORTHANT_FROM_AXIS: return of_steps(f->box, stream->along, stream->type);
    case ORTHANT_FROM_POSITION: return ort_hash_bytes(layout->extent + 1, (layout->dimensions - 1) * sizeof(uint64_t));
    default: break;
    }
    layout = &stream->column->layout;
    uint64_t hash = HASH(stream->column->streams->digest, of_cutting(layout),
                         ort_hash_bytes(layout->extent, layout->dimensions * sizeof(uint64_t)));
    for (unsigned d = 0; stream->source == ORTHANT_FROM_INDICES && d < stream->column->facts.rank; d++)
        hash = HASH(hash, of_steps(f->box, &stream->along[d], ORTHANT_INT));
    return hash;
}

static uint64_t of_rows(const ort_fingerprinter *f) {
    const ort_loop_space *space = &f->program->space;
    size_t size = space->layout.dimensions * sizeof(uint64_t);
    return HASH(space->is_grid, of_cutting(&space->layout), f->box ? ort_hash_bytes(f->box->start, size) : 0,
                f->box ? ort_hash_bytes(f->box->size, size) : 0);
}

static uint64_t of_node(ort_fingerprinter *f, const ort_node *node);

static uint64_t compute(ort_fingerprinter *f, const ort_node *node, uint64_t own) {
    if (node->op == ORTHANT_ROWS) return of_rows(f);
    if (node->op == ORTHANT_GATHER && node->args[1]->lifts) return of_node(f, node->args[0]);
    /* A fault counts by its condition alone: the rest says where in the query it is. */
    bool first_only = node->op == ORTHANT_FAULT || ort_holds_pointer(node->op);
    uint64_t args[ORTHANT_MAX_OPERANDS] = {0};
    for (int i = 0; i < (first_only ? 1 : ORTHANT_MAX_OPERANDS); i++) args[i] = of_node(f, node->args[i]);
    if ((int)ort_ops[node->op].mirror == node->op)
        return HASH(own, ORTHANT_MIN(args[0], args[1]), ORTHANT_MAX(args[0], args[1]));
    bool follows_operands = ort_is_map(node) || node->op == ORTHANT_GATHER;
    return HASH(own, ort_hash_bytes(args, sizeof args), follows_operands ? 0 : of_node(f, node->domain),
                follows_operands ? 0 : of_node(f, node->pool),
                f->box && ort_reads_stream(node) ? of_data(f, (int)node->value.i) : 0);
}

static uint64_t of_node(ort_fingerprinter *f, const ort_node *node) {
    if (!node) return 0;
    uint64_t *own = &f->own[node->slot], *print = &f->prints[node->slot];
    if (!*own) *own = of_operation(f->program, node);
    if (!*print) *print = ort_is_constant(node) ? *own : compute(f, node, *own);
    return *print;
}

static uint64_t of_plan(ort_fingerprinter *f, const ort_node *node, const ort_box *box, uint64_t *prints) {
    f->box = box;
    f->prints = prints;
    return HASH(of_node(f, node->domain), of_node(f, node));
}

uint64_t ort_fingerprint_plan(ort_fingerprinter *f, const ort_node *node, const ort_box *box) {
    return of_plan(f, node, box, box ? memset(f->boxed, 0, f->program->node_count * sizeof *f->boxed) : f->bare);
}

/* Its prints are NULL without memory. */
static struct kept_page *keep_page(ort_fingerprinter *f, uint64_t code) {
    size_t size = f->program->node_count * sizeof(uint64_t);
    size_t count = ORTHANT_MIN(1 + MOST_KEPT_BYTES / size, (size_t)MOST_KEPT_PAGES);
    struct kept_page *kept = &f->pages[code / ORTHANT_PAGE_ENTRIES % count];
    if (!kept->prints) kept->prints = calloc(1, size);
    else if (kept->code != code) memset(kept->prints, 0, size);
    kept->code = code;
    return kept;
}

ort_status ort_fingerprint_page(ort_fingerprinter *f, const ort_node *node, uint64_t code, uint64_t *out,
                                ort_error *err) {
    const ort_layout *layout = &f->program->space.layout;
    unsigned levels = ort_layout_levels(layout);
    ort_box box =
        code >> levels ? (ort_box){0} : ort_layout_box(layout, ORTHANT_MIN(levels, ORTHANT_PAGE_LEVELS), code);
    struct kept_page *kept = keep_page(f, code);
    if (!kept->prints) return ort_no_memory(err);
    f->page = &code;
    f->status = ORTHANT_OK;
    f->err = err;
    *out = box.cells ? of_plan(f, node, &box, kept->prints) : 0;
    if (f->status != ORTHANT_OK) kept->code = UINT64_MAX;
    f->page = NULL;
    f->box = NULL;
    return f->status;
}
