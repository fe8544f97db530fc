#include "write/grid_writer/variable.h"

#include <math.h>

#include "base/caller.h"
#include "base/threads.h"
#include "dataset/chunk_patch.h"
#include "dataset/variable_reader.h"
#include "tree/page_cache.h"
#include "write/grid_writer/losses.h"

enum {
    USUAL_SLAB_BYTES = 16 << 20,
    /* Two slabs, a spare, one as chunks, and two packs that may each end with one. */
    SLABS_IN_MEMORY = 7,
    EARLIER_CACHE_BYTES = 1 << 20,
};

typedef struct writing {
    ort_variable_writer *writer;
    const ort_variable_plan *plan;
    const ort_layout *layout;
    uint64_t settled_steps; /* a node that ends by this step is as it was in the earlier version */
    unsigned slab_level;
    uint64_t band_steps; /* of a slab, that are in memory at once */
    ort_page_cache earlier_pages;
    ort_variable_reader *earlier_cells;
    ort_strings earlier_strings;
    uint64_t superseded_digest;
    ort_index_builder index;
    ort_background encoding; /* while it runs, it owns `index`, the column's stream and `encoded` */
    ort_slab *encoded;
    ort_buffer *bands; /* if not NULL, they are only listed */
} writing;

static bool has_states(ort_dtype dtype) { return ort_dtype_read_as(dtype) != ORTHANT_FLOAT; }

static double slab_bytes(const ort_box *box, ort_dtype dtype) {
    return (double)box->cells * (double)(ort_dtype_size(dtype) + has_states(dtype));
}

static double slab_room(uint64_t memory, unsigned level) {
    return (double)memory / SLABS_IN_MEMORY - (double)((uint64_t)1 << level) * sizeof(ort_slab_leaf);
}

unsigned ort_slab_level(const ort_layout *layout, ort_dtype dtype, uint64_t memory) {
    unsigned level = 0;
    for (; level < ort_layout_levels(layout); level++) {
        ort_box box = ort_layout_box(layout, level + 1, 0);
        if (slab_bytes(&box, dtype) > slab_room(memory, level + 1)) break;
    }
    return level;
}

/* Files are usually chunked by steps, and a chunk that two slabs share is read twice. So a slab covers whole steps if
 * memory allows, even if it must then be filled a band of steps at a time. */
static void choose_slabs(writing *self) {
    const ort_layout *layout = self->layout;
    ort_dtype dtype = self->plan->column->dtype;
    uint64_t leaf_steps = layout->leaf_shape[layout->growing];
    self->band_steps = leaf_steps;
    if (self->writer->options->layouts) {
        self->slab_level = ort_slab_level(layout, dtype, self->writer->options->memory);
        self->band_steps = layout->extent[layout->growing];
        return;
    }
    for (unsigned level = 1; level <= ort_layout_levels(layout); level++) {
        ort_box box = ort_layout_box(layout, level, 0);
        double steps = (double)box.size[layout->growing];
        double bytes = slab_bytes(&box, dtype), room = slab_room(self->writer->options->memory, level);
        bool has_whole_steps = level > ORTHANT_MAX(layout->split_count, (unsigned)ORTHANT_PAGE_LEVELS);
        if (!box.cells || (has_whole_steps && bytes > fmin(room, USUAL_SLAB_BYTES))) return;
        double bands = ceil(bytes / fmax(room, 1)), leaves = floor(ceil(steps / (double)leaf_steps) / bands);
        if (leaves < 1) return;
        self->slab_level = level;
        self->band_steps = (uint64_t)leaves * leaf_steps;
    }
}

static uint64_t end_step(const writing *self, const ort_box *box) {
    return box->start[self->layout->growing] + box->size[self->layout->growing];
}

static bool is_settled(const writing *self, unsigned level, uint64_t code) {
    if (!self->settled_steps) return false;
    ort_box box = ort_layout_box(self->layout, level, code);
    return end_step(self, &box) <= self->settled_steps;
}

static ort_box steps_of(const writing *self, const ort_box *box, uint64_t first, uint64_t end) {
    ort_box steps = *box;
    steps.start[self->layout->growing] = first;
    steps.size[self->layout->growing] = end > first ? end - first : 0;
    return ort_box_intersect(self->layout->dimensions, box, &steps);
}

/* Marks the band's leaves to encode, and narrows the slab's box to the steps that they cover. */
static ort_status plan_leaves(writing *self, ort_slab *slab, uint64_t band_start, ort_error *err) {
    size_t count = (size_t)1 << slab->level;
    ort_slab_leaf *leaves = ort_buffer_reset(&slab->leaves, count * sizeof *leaves);
    if (!leaves) return ort_no_memory(err);
    uint64_t first = UINT64_MAX, end = 0;
    slab->growing.size = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = slab->code + i;
        ort_box box = ort_layout_box(self->layout, 0, code);
        ort_entry earlier = {0};
        leaves[i] = (ort_slab_leaf){0};
        uint64_t start = box.start[self->layout->growing];
        if (!box.cells || start < band_start || start - band_start >= self->band_steps) continue;
        if (self->plan->earlier && start < self->plan->earlier->layout.extent[self->layout->growing])
            ORTHANT_TRY(ort_page_cache_find(&self->earlier_pages, 0, code, &earlier, err));
        uint64_t chunk_code = code >> earlier.shared_levels << earlier.shared_levels;
        if (is_settled(self, earlier.shared_levels, chunk_code)) {
            if (code == chunk_code) leaves[i].entry = earlier;
        } else if (earlier.ref.size || self->plan->source) {
            uint64_t digest = 0;
            if (code == chunk_code)
                ORTHANT_TRY(ort_stored_digest(self->earlier_pages.store, code, &earlier.ref, &digest, err));
            self->superseded_digest += digest;
            if (earlier.ref.size && ort_layout_can_grow(self->layout, 0, code))
                ort_buffer_add(&slab->growing, &(ort_growing_leaf){i, earlier}, sizeof(ort_growing_leaf));
            leaves[i].to_encode = true;
            leaves[i].earlier_error = earlier.abstract.error;
            first = ORTHANT_MIN(first, start);
            end = ORTHANT_MAX(end, end_step(self, &box));
        }
    }
    ort_box node = ort_layout_box(self->layout, slab->level, slab->code);
    slab->cells = (ort_cells){self->layout->dimensions, steps_of(self, &node, first, end), self->plan->column->dtype};
    return ort_buffer_status(&slab->growing, err);
}

static ort_status allocate(ort_cells *cells, ort_buffer *data, ort_buffer *states, ort_error *err) {
    cells->data = ort_buffer_reset(data, cells->box.cells * ort_dtype_size(cells->dtype));
    cells->states = has_states(cells->dtype) ? ort_buffer_reset(states, cells->box.cells) : NULL;
    return data->failed || states->failed ? ort_no_memory(err) : ORTHANT_OK;
}

static size_t source_number(const writing *self) {
    return (size_t)(self->plan->source - self->writer->grid->variables);
}

static ort_box in_source(const writing *self, ort_box box) {
    box.start[self->layout->growing] -= self->plan->first_step;
    return box;
}

/* Each file has its own packing, and files follow one another along the growing dimension. */
static ort_status gather_hints(const writing *self, ort_slab *slab, ort_error *err) {
    ort_grid *grid = self->writer->grid;
    const ort_box *box = &slab->cells.box;
    unsigned growing = self->layout->growing;
    if (!grid->packing || has_states(slab->cells.dtype)) return ORTHANT_OK;
    ort_cell_hints *hints = ort_buffer_reset(&slab->hints, box->size[growing] * sizeof *hints);
    if (!hints) return ort_no_memory(err);
    for (uint64_t i = 0; i < box->size[growing]; i += self->layout->leaf_shape[growing]) {
        uint64_t step = ORTHANT_MAX(box->start[growing] + i, self->plan->first_step);
        ort_box cells = in_source(self, steps_of(self, box, step, step + 1));
        hints[i].packed = grid->packing(grid, source_number(self), &cells, &hints[i].scale, &hints[i].offset);
    }
    return ORTHANT_OK;
}

static ort_status read_source(const writing *self, ort_slab *slab, const ort_box *part, ort_error *err) {
    ort_variable_writer *writer = self->writer;
    ort_cells read = slab->cells;
    if (part->cells != read.box.cells || self->plan->source->dtype != read.dtype) {
        read = (ort_cells){read.dimensions, *part, self->plan->source->dtype};
        ORTHANT_TRY(allocate(&read, &writer->spare_data, &writer->spare_states, err));
    }
    ort_box box = in_source(self, *part);
    ORTHANT_TRY(writer->grid->read(writer->grid, source_number(self), &box, read.data, read.states, err));
    if (read.data != slab->cells.data)
        ort_cells_copy(&slab->cells, part, &(ort_values){read.dtype, part->cells, read.data, read.states}, part);
    writer->cells_read += (double)part->cells;
    ort_progress_set(writer->cells_read / writer->cells_to_read);
    if (writer->options->on_progress)
        writer->options->on_progress(writer->options->context, writer->cells_read / writer->cells_to_read);
    return gather_hints(self, slab, err);
}

static ort_status fill(const writing *self, ort_slab *slab, ort_error *err) {
    slab->hints.size = 0;
    ORTHANT_TRY(allocate(&slab->cells, &slab->data, &slab->states, err));
    ort_box before = steps_of(self, &slab->cells.box, 0, self->plan->first_step);
    ort_box after =
        steps_of(self, &slab->cells.box, self->plan->first_step, self->layout->extent[self->layout->growing]);
    if (before.cells && self->plan->earlier)
        ORTHANT_TRY(ort_variable_read_part(self->earlier_cells, &slab->cells, &before, err));
    else if (before.cells) ort_cells_set_missing(&slab->cells, &before);
    if (after.cells && self->plan->source) ORTHANT_TRY(read_source(self, slab, &after, err));
    else if (after.cells) ort_cells_set_missing(&slab->cells, &after);
    return ORTHANT_OK;
}

static ort_status encode(void *context, ort_error *err) {
    writing *self = context;
    return ort_slab_write(&self->writer->slab_writer, self->encoded, self->plan->column, &self->index, err);
}

static bool has_source_cells(const writing *self, const ort_box *node, uint64_t step) {
    return self->plan->source && ORTHANT_MIN(step + self->band_steps, end_step(self, node)) > self->plan->first_step;
}

static ort_status list_bands(writing *self, unsigned level, uint64_t code, ort_error *err) {
    ort_box node = ort_layout_box(self->layout, level, code);
    for (uint64_t step = node.start[self->layout->growing]; step < end_step(self, &node); step += self->band_steps)
        if (has_source_cells(self, &node, step))
            ort_buffer_add(self->bands, &(ort_band){level, code, step, self->band_steps}, sizeof(ort_band));
    return ort_buffer_status(self->bands, err);
}

static ort_status write_slab(writing *self, unsigned level, uint64_t code, ort_error *err) {
    ort_box node = ort_layout_box(self->layout, level, code);
    for (uint64_t step = node.start[self->layout->growing]; step < end_step(self, &node); step += self->band_steps) {
        ort_slab *slab = &self->writer->slabs[self->encoded == self->writer->slabs];
        slab->level = level;
        slab->code = code;
        slab->loss = ort_loss_of_plan(self->writer->options, self->plan);
        slab->is_last_band = step + self->band_steps >= end_step(self, &node);
        ORTHANT_TRY(ort_check_interrupt(err));
        ORTHANT_TRY(plan_leaves(self, slab, step, err));
        slab->chunks = (ort_cursor){0};
        ORTHANT_TRY(self->writer->take_band && has_source_cells(self, &node, step)
                        ? self->writer->take_band(self->writer->taker, self->plan, slab, err)
                        : fill(self, slab, err));
        ORTHANT_TRY(ort_background_wait(&self->encoding, err));
        self->encoded = slab;
        ORTHANT_TRY(self->writer->slab_writer.threads == 1 ? encode(self, err)
                                                           : ort_background_start(&self->encoding, encode, self, err));
    }
    return ORTHANT_OK;
}

static ort_status keep_page(writing *self, unsigned height, uint64_t code, ort_error *err) {
    ort_entry entry;
    ORTHANT_TRY(ort_page_cache_find(&self->earlier_pages, height, code, &entry, err));
    ORTHANT_TRY(ort_background_wait(&self->encoding, err));
    return ort_index_add(&self->index, self->writer->slab_writer.packs->objects, height, code, &entry, err);
}

static ort_status write_node(writing *self, unsigned level, uint64_t code, ort_error *err) {
    ort_box box = ort_layout_box(self->layout, level, code);
    bool settled = is_settled(self, level, code);
    bool has_earlier = self->plan->earlier && box.start[self->layout->growing] < self->plan->first_step;
    if (!box.cells || (!has_earlier && (settled || !self->plan->source)) || (settled && self->bands)) return ORTHANT_OK;
    unsigned height = level / ORTHANT_PAGE_LEVELS;
    if (settled && height && level % ORTHANT_PAGE_LEVELS == 0 && height <= self->earlier_pages.height)
        return keep_page(self, height, code, err);
    bool keeps_pages = level > ORTHANT_PAGE_LEVELS && is_settled(self, ORTHANT_PAGE_LEVELS, code);
    if (!level || (level <= self->slab_level && !keeps_pages))
        return (self->bands ? list_bands : write_slab)(self, level, code, err);
    ORTHANT_TRY(write_node(self, level - 1, code, err));
    return write_node(self, level - 1, code | (uint64_t)1 << (level - 1), err);
}

static ort_status open_earlier(writing *self, ort_store *store, ort_error *err) {
    const ort_column *earlier = self->plan->earlier;
    if (!earlier) return ORTHANT_OK;
    self->earlier_pages =
        (ort_page_cache){store, &earlier->streams->root, ort_index_height(&earlier->layout), EARLIER_CACHE_BYTES};
    return ort_variable_reader_open(store, earlier, &self->earlier_strings, EARLIER_CACHE_BYTES, &self->earlier_cells,
                                    err);
}

static ort_status write_tree(writing *self, ort_error *err) {
    ort_object_writer *objects = self->writer->slab_writer.packs->objects;
    ort_stream *stream = self->plan->column->streams;
    const ort_column *earlier = self->plan->earlier;
    ORTHANT_TRY(open_earlier(self, objects->store, err));
    ORTHANT_TRY(write_node(self, ort_layout_levels(self->layout), 0, err));
    ORTHANT_TRY(ort_background_wait(&self->encoding, err));
    if (!earlier) return ort_index_finish(&self->index, objects, ort_index_height(self->layout), &stream->root, err);
    stream->digest += earlier->streams->digest - self->superseded_digest;
    return ort_index_finish_append(&self->index, objects, self->layout, &earlier->streams->root,
                                   ort_index_height(&earlier->layout), &stream->root, err);
}

static writing writing_of(ort_variable_writer *writer, const ort_variable_plan *plan) {
    const ort_layout *layout = &plan->column->layout;
    writing self = {writer, plan, layout, plan->first_step - plan->first_step % layout->leaf_shape[layout->growing]};
    if (plan->first_step == layout->extent[layout->growing]) self.settled_steps = plan->first_step;
    return self;
}

/* Passes `status` on. */
static ort_status finish(writing *self, ort_status status) {
    ort_background_abandon(&self->encoding);
    ort_index_builder_free(&self->index);
    ort_variable_reader_close(self->earlier_cells);
    ort_strings_free(&self->earlier_strings);
    ort_page_cache_free(&self->earlier_pages);
    return status;
}

ort_status ort_variable_write(ort_variable_writer *writer, const ort_variable_plan *plan, ort_error *err) {
    writing self = writing_of(writer, plan);
    choose_slabs(&self);
    return finish(&self, write_tree(&self, err));
}

ort_status ort_variable_list_bands(ort_variable_writer *writer, const ort_variable_plan *plan, ort_buffer *out,
                                   ort_error *err) {
    writing self = writing_of(writer, plan);
    choose_slabs(&self);
    self.bands = out;
    return write_node(&self, ort_layout_levels(self.layout), 0, err);
}

ort_status ort_variable_encode_band(ort_variable_writer *writer, const ort_variable_plan *plan, ort_slab_loss loss,
                                    ort_band band, ort_store *store, ort_buffer *out, ort_error *err) {
    writing self = writing_of(writer, plan);
    self.band_steps = band.steps;
    ort_slab *slab = writer->slabs;
    slab->level = (unsigned)band.level;
    slab->code = band.code;
    slab->loss = loss;
    ort_status status = open_earlier(&self, store, err);
    if (status == ORTHANT_OK) status = plan_leaves(&self, slab, band.first_step, err);
    if (status == ORTHANT_OK) status = fill(&self, slab, err);
    if (status == ORTHANT_OK) status = ort_slab_encode(&writer->slab_writer, slab, plan->column, out, err);
    return finish(&self, status);
}

void ort_variable_writer_free(ort_variable_writer *writer) {
    ort_slab_writer_free(&writer->slab_writer);
    for (size_t i = 0; i < ORTHANT_COUNT(writer->slabs); i++) ort_slab_free(&writer->slabs[i]);
    ort_buffer_free(&writer->spare_data);
    ort_buffer_free(&writer->spare_states);
}
