#include "reorganize/sizes.h"

#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "codec/lossy/lossy.h"
#include "formats/out/assembly.h"
#include "reorganize/demand.h"
#include "tree/page_cache.h"
#include "write/grid_writer/slab.h"
#include "write/output.h"

enum {
    SAMPLES = 6,
    MOST_SAMPLES = 48,      /* if they fall where nothing is stored */
    MOST_DECODED = 1 << 21, /* cells, for one sample */
    PLACES = 8,             /* in a sample, at which the present size is looked up */
    PAGE_BYTES = 1 << 20,
};

typedef struct growth {
    size_t position;
    uint64_t shape[ORTHANT_MAX_DIMENSIONS];
    double factor;
} growth;

struct ort_sizes {
    ort_scope *scope;
    ort_dataset *dataset;
    ort_grid *grid;
    ort_codec codec;
    ort_chunk rounded;
    ort_page_cache pages;
    ort_buffer *known, *data, *states, *chunk;
};

static void release(void *thing) {
    ort_sizes *self = thing;
    ort_codec_free(&self->codec);
    ort_chunk_free(&self->rounded);
    ort_page_cache_free(&self->pages);
}

ort_sizes *ort_sizes_open(ort_scope *scope, ort_dataset *grid) {
    ort_sizes *self = ort_scope_zeroed(scope, 1, sizeof *self);
    *self = (ort_sizes){scope,
                        grid,
                        ort_scope_grid(scope, grid),
                        {ort_kernels_best()},
                        .known = ort_scope_buffer(scope),
                        .data = ort_scope_buffer(scope),
                        .states = ort_scope_buffer(scope),
                        .chunk = ort_scope_buffer(scope)};
    ort_scope_defer(scope, release, self);
    return self;
}

/* A leaf that cuts across very many stored ones is sampled in part. */
static ort_box affordable(ort_box box, const ort_layout *stored) {
    for (;;) {
        double decoded = 1, most = 1;
        unsigned worst = 0;
        for (unsigned d = 0; d < stored->dimensions; d++) {
            double leaves = ceil((double)box.size[d] / (double)stored->leaf_shape[d]);
            decoded *= leaves * (double)ORTHANT_MIN(stored->leaf_shape[d], stored->extent[d]);
            if (leaves > most) most = leaves, worst = d;
        }
        if (decoded <= MOST_DECODED || most == 1) return box;
        box.cells = box.cells / box.size[worst] * ((box.size[worst] + 1) / 2);
        box.size[worst] = (box.size[worst] + 1) / 2;
    }
}

static double encoded_bytes(ort_sizes *self, const ort_column *column, const ort_box *box) {
    ort_error *err = ort_scope_error(self->scope);
    size_t number = (size_t)ort_grid_find(self->grid, column->name);
    void *data = ort_buffer_reset(self->data, box->cells * ort_dtype_size(column->dtype));
    uint8_t *states = ort_buffer_reset(self->states, box->cells);
    if (!data || !states) ORTHANT_DO(self->scope, ort_no_memory(err));
    if (ort_dtype_read_as(column->dtype) == ORTHANT_FLOAT) states = NULL;
    ORTHANT_DO(self->scope, ort_check_interrupt(err));
    ORTHANT_DO(self->scope, self->grid->read(self->grid, number, box, data, states, err));
    ort_cell_hints hints = {0};
    ort_hint_shape(column->layout.dimensions, box, &hints);
    hints.packed = self->grid->packing(self->grid, number, box, &hints.scale, &hints.offset);
    self->chunk->size = 0;
    ort_values values = {column->dtype, box->cells, data, states};
    if (column->facts.loss.bound > 0 && !states) {
        /* Cells that were rounded are all kept as they are. */
        ort_rounding rounding = {column->facts.loss.allowance, column->facts.loss.transform, column->layout.dimensions,
                                 box->size, memset(self->states->bytes, true, box->cells)};
        ORTHANT_DO(self->scope, ort_chunk_encode_rounded(&self->codec, &values, &hints, &rounding, self->chunk,
                                                         &self->rounded, &(double){0}, err));
    } else {
        ORTHANT_DO(self->scope, ort_chunk_encode_cells(&self->codec, &values, &hints, self->chunk, err));
    }
    return (double)self->chunk->size;
}

static double stored_cell_bytes(ort_sizes *self, const ort_layout *stored, const ort_box *box, uint64_t random) {
    double sum = 0;
    for (int i = 0; i < PLACES; i++) {
        uint64_t position[ORTHANT_MAX_DIMENSIONS];
        for (unsigned d = 0; d < stored->dimensions; d++)
            position[d] =
                (box->start[d] + (uint64_t)(ort_draw(&random) * (double)box->size[d])) / stored->leaf_shape[d];
        ort_entry entry;
        ORTHANT_DO(self->scope, ort_page_cache_find(&self->pages, 0, ort_layout_code(stored, position), &entry,
                                                    ort_scope_error(self->scope)));
        sum += (double)entry.ref.size / fmax((double)entry.abstract.rows, 1);
    }
    return sum / PLACES;
}

/* Every shape is tried around the same cells, so that chance favours none. */
static double measure(ort_sizes *self, const ort_column *column, const ort_layout *layout) {
    const ort_layout *stored = &column->layout;
    double usual = (double)column->streams->root.abstract.bytes / (double)ort_layout_whole(stored).cells;
    double after = 0, before = 0;
    ort_page_cache_free(&self->pages);
    self->pages = (ort_page_cache){self->dataset->store, &column->streams->root, ort_index_height(stored), PAGE_BYTES};
    uint64_t random = 0;
    for (int i = 0; i < SAMPLES || (i < MOST_SAMPLES && before < usual * SAMPLES / 2); i++) {
        uint64_t position[ORTHANT_MAX_DIMENSIONS];
        for (unsigned d = 0; d < layout->dimensions; d++)
            position[d] = (uint64_t)(ort_draw(&random) * (double)layout->extent[d]) / layout->leaf_shape[d];
        ort_box leaf = ort_layout_box(layout, 0, ort_layout_code(layout, position)), part = affordable(leaf, stored);
        double bytes = encoded_bytes(self, column, &part), overhead = fmin(ORTHANT_CHUNK_OVERHEAD, bytes);
        after += (bytes - overhead) / (double)part.cells + overhead / (double)leaf.cells;
        before += stored_cell_bytes(self, stored, &part, random << 32);
    }
    return before > 0 ? after / before : 1;
}

double ort_sizes_growth(ort_sizes *self, size_t position, const ort_layout *layout) {
    const ort_column *column = ort_scope_column(self->scope, self->dataset, position);
    growth asked = {position};
    size_t shape_bytes = layout->dimensions * sizeof *asked.shape;
    if (!column->streams->root.abstract.bytes ||
        memcmp(layout->leaf_shape, column->layout.leaf_shape, shape_bytes) == 0)
        return 1;
    memcpy(asked.shape, layout->leaf_shape, shape_bytes);
    const growth *known = (const growth *)self->known->bytes;
    for (size_t i = 0; i < self->known->size / sizeof *known; i++)
        if (known[i].position == position && memcmp(known[i].shape, asked.shape, shape_bytes) == 0)
            return known[i].factor;
    asked.factor = measure(self, column, layout);
    ort_buffer_add(self->known, &asked, sizeof asked);
    return asked.factor;
}
