#include "abstracts/tag_pieces.h"

#include <math.h>
#include <string.h>

#include "base/sort.h"
#include "base/threads.h"
#include "prune/tags/bitmaps.h"
#include "tree/page_cache.h"

enum {
    USUAL_BINS = 1000, /* values that crowd out their neighbours can make twice as many */
    FEWEST_ROWS_TO_A_BIN = 64,
    LISTED_SHARE = 16, /* a value that more than one row in so many has is found by slices alone */
};

typedef struct record {
    uint64_t order; /* the key, with its sign turned over */
    uint64_t row;
} record;

struct ort_tag_indexer {
    ort_scope *scope;
    ort_dataset *dataset;
    ort_codec codec;
    ort_chunk chunk;
    ort_page_cache pages;
    ort_buffer bitmaps;
    ort_strings *strings;
    ort_buffer *bytes, *words, *body, *piece, *bins, *numbers;
    ort_buffer *records[ORTHANT_BIN_KINDS], *spare;
};

static void release(void *thing) {
    ort_tag_indexer *self = thing;
    ort_codec_free(&self->codec);
    ort_chunk_free(&self->chunk);
    ort_page_cache_free(&self->pages);
    ort_bitmaps_free(&self->bitmaps);
}

ort_tag_indexer *ort_tag_indexer_make(ort_scope *scope, ort_dataset *dataset) {
    ORTHANT_DO(scope, ort_roaring_load(ort_scope_error(scope)));
    ort_tag_indexer *self = ort_scope_zeroed(scope, 1, sizeof *self);
    *self = (ort_tag_indexer){scope, dataset, {ort_kernels_best()}, .strings = ort_scope_strings(scope)};
    ort_buffer **buffers[] = {&self->bytes, &self->words,   &self->body, &self->piece,
                              &self->bins,  &self->numbers, &self->spare};
    for (size_t i = 0; i < ORTHANT_COUNT(buffers); i++) *buffers[i] = ort_scope_buffer(scope);
    for (size_t i = 0; i < ORTHANT_BIN_KINDS; i++) self->records[i] = ort_scope_buffer(scope);
    ort_scope_defer(scope, release, self);
    return self;
}

static void *room(const ort_tag_indexer *self, ort_buffer *buffer, size_t size) {
    return ort_trap_memory(&self->scope->trap, ort_buffer_reset(buffer, size));
}

/* As a query reads them; with no data where the leaf lacks the column. */
static ort_values read_leaf(ort_tag_indexer *self, ort_type type, uint64_t leaf, size_t rows) {
    ort_scope *scope = self->scope;
    ort_error *err = ort_scope_error(scope);
    ort_store *store = self->dataset->store;
    ort_entry entry;
    ORTHANT_DO(scope, ort_check_interrupt(err));
    ORTHANT_DO(scope, ort_page_cache_find(&self->pages, 0, leaf, &entry, err));
    if (!entry.ref.size) return (ort_values){0};
    ort_strings_clear(self->strings);
    ORTHANT_DO(scope, ort_ref_load(store, &entry.ref, self->bytes, err));
    ORTHANT_DO(scope, ort_decode_stored(&self->codec, store, &entry.ref, self->bytes->bytes, rows, self->strings,
                                        &self->chunk, err));
    ort_values values = self->chunk.values;
    ort_type stored = ort_dtype_read_as(values.dtype);
    if (stored != ORTHANT_INT && stored != type)
        ORTHANT_DO(scope, ort_ref_damaged(store, &entry.ref, "the chunk does not fit its column", err));
    ort_scalar *words = room(self, self->words, rows * sizeof *words);
    if (stored == ORTHANT_STR)
        for (size_t i = 0; i < rows; i++) words[i].i = (int64_t)ort_string_hash(((const ort_scalar *)values.data)[i].s);
    else /* Large ints round, or turn negative. */
        (void)ort_values_convert(&values, type == ORTHANT_FLOAT ? ORTHANT_DTYPE_FLOAT64 : ORTHANT_DTYPE_INT64, words);
    values.data = words;
    return values;
}

static unsigned kind_of(ort_type type, const ort_values *values, size_t i) {
    if (!values->data) return ORTHANT_ABSENT;
    ort_scalar value = ((const ort_scalar *)values->data)[i];
    unsigned state = values->states ? values->states[i] : ORTHANT_PRESENT;
    if (type == ORTHANT_FLOAT) return state == ORTHANT_NULL || (!state && isnan(value.f)) ? ORTHANT_BIN_OF_NANS : state;
    return values->dtype == ORTHANT_DTYPE_UINT64 && value.i < 0 ? ORTHANT_OVERSIZE : state;
}

static void read_records(ort_tag_indexer *self, const ort_column *column, uint64_t first_row, uint32_t rows) {
    const ort_layout *layout = &self->dataset->layout;
    ort_type type = ort_dtype_read_as(column->dtype);
    unsigned height = ort_index_height(layout);
    ort_page_cache_free(&self->pages);
    self->pages =
        (ort_page_cache){self->dataset->store, &column->streams->root, height, (height + 1) * sizeof(ort_page)};
    for (size_t i = 0; i < ORTHANT_BIN_KINDS; i++) self->records[i]->size = 0;
    for (uint64_t row = first_row; row < first_row + rows;) {
        ort_box leaf = ort_layout_box(layout, 0, row / layout->leaf_shape[0]);
        ort_values values = read_leaf(self, type, row / layout->leaf_shape[0], leaf.cells);
        for (size_t i = row - leaf.start[0]; i < leaf.cells && row < first_row + rows; i++, row++) {
            unsigned kind = kind_of(type, &values, i);
            int64_t key = kind ? 0 : ort_tag_key(type, ((const int64_t *)values.data)[i]);
            record *added = ort_trap_memory(&self->scope->trap, ort_buffer_extend(self->records[kind], sizeof *added));
            *added = (record){(uint64_t)key ^ (uint64_t)INT64_MIN, row - first_row};
        }
    }
}

static int64_t key_of(const record *item) { return (int64_t)(item->order ^ (uint64_t)INT64_MIN); }

static ort_ref part_from(const ort_tag_indexer *self, const ort_buffer *bytes, size_t start) {
    ORTHANT_DO(self->scope, ort_buffer_status(bytes, ort_scope_error(self->scope)));
    return (ort_ref){.size = bytes->size - start,
                     .checksum = self->codec.kernels->checksum(bytes->bytes + start, bytes->size - start)};
}

static void encode(ort_tag_indexer *self, const record *records, size_t count, bool keys, ort_buffer *out) {
    int64_t *words = room(self, self->words, count * sizeof *words);
    for (size_t i = 0; i < count; i++) words[i] = keys ? key_of(&records[i]) : (int64_t)records[i].row;
    ORTHANT_DO(self->scope, ort_chunk_encode(&self->codec, &(ort_values){ORTHANT_DTYPE_INT64, count, words}, out,
                                             ort_scope_error(self->scope)));
}

static void add_bin(ort_tag_indexer *self, unsigned kind, const record *records, size_t count, uint32_t rows) {
    ort_tag_bin bin = {kind, (uint32_t)count, key_of(records), key_of(records + count - 1)};
    size_t start = self->body->size;
    if (bin.low < bin.high) {
        self->bytes->size = 0;
        encode(self, records, count, true, self->bytes);
        ort_buffer_add_varint(self->body, self->bytes->size);
        ort_buffer_add(self->body, self->bytes->bytes, self->bytes->size);
    }
    if (bin.low < bin.high || count <= rows / LISTED_SHARE) {
        encode(self, records, count, false, self->body);
        bin.members = part_from(self, self->body, start);
    }
    for (size_t i = 0; i < count; i++)
        ((uint16_t *)self->numbers->bytes)[records[i].row] = (uint16_t)(self->bins->size / sizeof bin);
    ort_buffer_add(self->bins, &bin, sizeof bin);
}

static size_t end_of_value(const record *records, size_t first, size_t count) {
    size_t end = first;
    while (end < count && records[end].order == records[first].order) end++;
    return end;
}

/* Few values have a bin each. Many share bins of about equal size, except those that fill one by themselves. */
static void add_value_bins(ort_tag_indexer *self, uint32_t rows) {
    ort_buffer *sorted = self->records[ORTHANT_PRESENT];
    ort_trap_memory(&self->scope->trap, ort_sort_records(sorted, self->spare, 2, 0) ? self : NULL);
    const record *records = (const record *)sorted->bytes;
    size_t count = sorted->size / sizeof *records, distinct = 0;
    size_t size = ORTHANT_MAX(rows / USUAL_BINS + 1, (size_t)FEWEST_ROWS_TO_A_BIN);
    for (size_t i = 0; i < count; i = end_of_value(records, i, count)) distinct++;
    if (distinct <= rows / size + 2) size = 1;
    for (size_t first = 0, end, next; first < count; first = end) {
        end = end_of_value(records, first, count);
        while (end - first < size && end < count && (next = end_of_value(records, end, count)) - end < size) end = next;
        add_bin(self, ORTHANT_PRESENT, records + first, end - first, rows);
    }
}

static ort_ref add_slice(ort_tag_indexer *self, unsigned bit, uint32_t first, uint32_t end) {
    const uint16_t *numbers = (const uint16_t *)self->numbers->bytes;
    uint32_t *rows = room(self, self->words, (end - first + 1) * sizeof *rows);
    size_t count = 0, start = self->body->size;
    for (uint32_t row = first; row < end; count += numbers[row++] >> bit & 1) rows[count] = row;
    if (!count) return (ort_ref){0};
    roaring_bitmap_t *slice = ort_bitmaps_push(&self->bitmaps, ort_roaring.roaring_bitmap_create(), &self->scope->trap);
    ORTHANT_BITMAP(add_many, slice, count, rows);
    ORTHANT_BITMAP(run_optimize, slice);
    char *bytes = ort_buffer_extend(self->body, ORTHANT_BITMAP(portable_size_in_bytes, slice));
    if (bytes) ORTHANT_BITMAP(portable_serialize, slice, bytes);
    ort_bitmaps_pop(&self->bitmaps);
    return part_from(self, self->body, start);
}

const ort_buffer *ort_tag_piece(ort_tag_indexer *self, const ort_column *column, uint64_t first_row, uint32_t rows,
                                ort_ref *header) {
    enum { MOST_SLICES = 12 };
    _Static_assert(2 * USUAL_BINS + ORTHANT_BIN_KINDS + 2 <= ORTHANT_SEGMENT_BINS, "room for the bins");
    self->body->size = self->piece->size = self->bins->size = 0;
    room(self, self->numbers, rows * sizeof(uint16_t));
    read_records(self, column, first_row, rows);
    add_value_bins(self, rows);
    for (unsigned kind = ORTHANT_PRESENT + 1; kind < ORTHANT_BIN_KINDS; kind++)
        if (self->records[kind]->size)
            add_bin(self, kind, (const record *)self->records[kind]->bytes, self->records[kind]->size / sizeof(record),
                    rows);
    ORTHANT_DO(self->scope, ort_buffer_status(self->bins, ort_scope_error(self->scope)));

    ort_ref slices[MOST_SLICES * ORTHANT_SEGMENT_BLOCKS], *next = slices;
    ort_tag_column made = {(ort_tag_bin *)self->bins->bytes, self->bins->size / sizeof(ort_tag_bin), .slices = slices};
    made.slice_count = ort_tag_slice_count(made.bin_count);
    uint32_t step = ORTHANT_BLOCK_ROWS;
    for (unsigned bit = 0; bit < made.slice_count; bit++)
        for (uint32_t block = 0; block < ORTHANT_SEGMENT_BLOCKS; block++)
            *next++ = add_slice(self, bit, ORTHANT_MIN(block * step, rows), ORTHANT_MIN((block + 1) * step, rows));
    ort_tag_column_write(&made, self->piece);
    *header = part_from(self, self->piece, 0);
    ort_buffer_add(self->piece, self->body->bytes, self->body->size);
    return self->piece;
}
