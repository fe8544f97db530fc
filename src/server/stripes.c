#include "server/stripes.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dataset/variable_reader.h"
#include "server/npy.h"
#include "tree/page_cache.h"

enum { CACHE_BYTES = 1 << 20 };

typedef struct stripe {
    ort_dataset *dataset;
    const ort_column *column;
    const ort_layout *layout;
    unsigned level; /* of the stream */
    ort_box box;    /* of cells, or of rows */
    ort_dtype dtype;
    ort_buffer data, states;
    ort_strings strings;
    /* For events. */
    ort_page_cache pages;
    ort_codec codec;
    ort_buffer stored;
    ort_chunk chunk;
} stripe;

static ort_status take_number(const ort_server_request *request, const char *name, uint64_t count, uint64_t *out,
                              ort_error *err) {
    const char *text = request->parameter(request, name);
    char *end = NULL;
    *out = text ? strtoull(text, &end, 10) : 0;
    if (*out < count && (!text || (isdigit((uint8_t)*text) && !*end))) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID, "%s must be a whole number below %" PRIu64, name, count);
}

/* Stripes are numbered in C order. An empty column has one, which is empty. */
static ort_status find_box(stripe *self, const ort_server_request *request, ort_reply *reply, ort_error *err) {
    const ort_layout *layout = self->layout;
    ort_box first = ort_layout_box(layout, ORTHANT_MIN(ort_layout_levels(layout), (unsigned)ORTHANT_PAGE_LEVELS), 0);
    uint64_t along[ORTHANT_MAX_DIMENSIONS], count = 1, number;
    for (unsigned d = 0; d < layout->dimensions; d++)
        count *= along[d] = first.cells ? (layout->extent[d] + first.size[d] - 1) / first.size[d] : 1;
    ORTHANT_TRY(take_number(request, "stripe", count, &number, err));
    self->box.cells = 1;
    for (unsigned d = layout->dimensions; d--; number /= along[d]) {
        self->box.start[d] = number % along[d] * first.size[d];
        self->box.size[d] =
            first.cells ? ORTHANT_MIN(first.size[d], layout->extent[d] - self->box.start[d]) : layout->extent[d];
        self->box.cells *= self->box.size[d];
    }
    char start[ORTHANT_MAX_DIMENSIONS * 21];
    for (size_t d = 0, size = 0; d < layout->dimensions; d++)
        size += (size_t)snprintf(start + size, sizeof start - size, "%s%" PRIu64, d ? "," : "", self->box.start[d]);
    ort_reply_header(reply, "Orthant-Start", "%s", start);
    ort_reply_header(reply, "Orthant-Stripes", "%" PRIu64, count);
    ort_reply_header(reply, "Orthant-Version", "%" PRIu64, self->dataset->version);
    return ORTHANT_OK;
}

static ort_status extend(stripe *self, uint64_t count, ort_cells *out, ort_error *err) {
    ORTHANT_TRY(ort_npy_check_size(self->states.size + count, ort_dtype_size(self->dtype), err));
    *out = (ort_cells){1,
                       {.size = {count}, .cells = count},
                       self->dtype,
                       ort_buffer_extend(&self->data, count * ort_dtype_size(self->dtype)),
                       ort_buffer_extend(&self->states, count)};
    return out->data && out->states ? ORTHANT_OK : ort_no_memory(err);
}

static ort_status read_cells(stripe *self, ort_error *err) {
    ort_cells cells;
    ort_variable_reader *reader;
    ORTHANT_TRY(extend(self, self->box.cells, &cells, err));
    ORTHANT_TRY(
        ort_variable_reader_open(self->dataset->store, self->column, &self->strings, CACHE_BYTES, &reader, err));
    ort_status status = ort_variable_read(reader, &self->box, self->dtype, cells.data, cells.states, err);
    ort_variable_reader_close(reader);
    return status;
}

/* A column that is absent from a leaf has a missing value, or an empty list, in each row. */
static ort_status read_leaf(stripe *self, uint64_t code, ort_error *err) {
    ort_store *store = self->dataset->store;
    const ort_values *values = &self->chunk.values;
    ort_entry entry;
    ort_cells cells;
    ORTHANT_TRY(ort_page_cache_find(&self->pages, 0, code, &entry, err));
    uint64_t absent_rows = self->level ? 0 : ort_layout_box(self->layout, 0, code).cells;
    ORTHANT_TRY(extend(self, entry.ref.size ? entry.abstract.values : absent_rows, &cells, err));
    if (!cells.box.cells) return ORTHANT_OK;
    if (!entry.ref.size || (self->dtype == ORTHANT_DTYPE_STRING && !ort_abstract_known(&entry.abstract))) {
        ort_cells_set_missing(&cells, &cells.box);
        return ORTHANT_OK;
    }
    ORTHANT_TRY(ort_ref_load(store, &entry.ref, &self->stored, err));
    ORTHANT_TRY(ort_decode_stored(&self->codec, store, &entry.ref, self->stored.bytes, cells.box.cells, &self->strings,
                                  &self->chunk, err));
    ort_type from = ort_dtype_read_as(values->dtype), to = ort_dtype_read_as(self->dtype);
    if (from != to && (from != ORTHANT_INT || to == ORTHANT_STR))
        return ort_ref_damaged(store, &entry.ref, "the chunk does not fit its column", err);
    ort_cells_copy(&cells, &cells.box, values, &cells.box);
    return ORTHANT_OK;
}

static ort_status read_rows(stripe *self, ort_error *err) {
    uint64_t leaf_rows = self->layout->leaf_shape[0], end = self->box.start[0] + self->box.size[0];
    self->pages = (ort_page_cache){self->dataset->store, &self->column->streams[self->level].root,
                                   ort_index_height(self->layout), CACHE_BYTES};
    for (uint64_t code = self->box.start[0] / leaf_rows; code * leaf_rows < end; code++)
        ORTHANT_TRY(read_leaf(self, code, err));
    return ORTHANT_OK;
}

static void mark_missing(stripe *self) {
    for (size_t i = 0; i < self->states.size; i++) {
        bool is_nan = (self->dtype == ORTHANT_DTYPE_FLOAT32 && isnan(((const float *)self->data.bytes)[i])) ||
                      (self->dtype == ORTHANT_DTYPE_FLOAT64 && isnan(((const double *)self->data.bytes)[i]));
        self->states.bytes[i] = self->states.bytes[i] || is_nan;
    }
}

static ort_status choose_stream(stripe *self, const ort_server_request *request, const char *part, ort_error *err) {
    const char *name = request->parameter(request, "column");
    if (name) ORTHANT_TRY(ort_dataset_find(self->dataset, name, &self->column, err));
    if (!self->column) return ort_fail(err, ORTHANT_INVALID, "column must name one of the dataset's");
    self->layout = self->dataset->is_grid ? &self->column->layout : &self->dataset->layout;
    self->dtype = self->column->dtype == ORTHANT_DTYPE_NULL ? ORTHANT_DTYPE_FLOAT64 : self->column->dtype;
    self->level = self->column->depth;
    if (!strcmp(part, "values") || !strcmp(part, "missing")) return ORTHANT_OK;
    if (strcmp(part, "lengths") != 0 || !self->column->depth)
        return ort_fail(err, ORTHANT_INVALID, "part must be values, missing, or for a list, lengths");
    uint64_t level;
    ORTHANT_TRY(take_number(request, "level", self->column->depth, &level, err));
    self->level = (unsigned)level;
    self->dtype = ORTHANT_DTYPE_INT32;
    return ORTHANT_OK;
}

static ort_status answer(stripe *self, const ort_server_request *request, ort_reply *reply, ort_error *err) {
    const char *part = request->parameter(request, "part");
    bool is_grid = self->dataset->is_grid, wants_mask = part && !strcmp(part, "missing");
    ORTHANT_TRY(choose_stream(self, request, part ? part : "values", err));
    ORTHANT_TRY(find_box(self, request, reply, err));
    if (self->box.cells) ORTHANT_TRY(is_grid ? read_cells(self, err) : read_rows(self, err));
    if (wants_mask) mark_missing(self);
    uint64_t count = self->states.size;
    ort_values values = {wants_mask ? ORTHANT_DTYPE_BOOL : self->dtype, count,
                         (wants_mask ? self->states : self->data).bytes};
    return ort_npy_write(&values, is_grid ? self->column->facts.rank : 1, is_grid ? self->box.size : &count,
                         &reply->body, err);
}

ort_status ort_stripe_reply(ort_dataset *dataset, const ort_server_request *request, ort_reply *reply, ort_error *err) {
    stripe self = {dataset, .codec = {ort_kernels_best()}};
    ort_status status = answer(&self, request, reply, err);
    ort_buffer_free(&self.data);
    ort_buffer_free(&self.states);
    ort_buffer_free(&self.stored);
    ort_strings_free(&self.strings);
    ort_page_cache_free(&self.pages);
    ort_codec_free(&self.codec);
    ort_chunk_free(&self.chunk);
    return status;
}
