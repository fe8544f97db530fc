#include "reorganize/rewrite.h"

#include <math.h>

#include "dataset/provenance.h"
#include "formats/stored_grid.h"
#include "reorganize/revise.h"
#include "reorganize/sorting.h"
#include "views/stored_rows.h"
#include "write/grid_writer/variable.h"
#include "write/output.h"

/* How often each leaf may be decoded before it pays to write the variable twice. */
enum { MOST_DECODINGS = 8 };

typedef struct rewriting {
    ort_scope *scope;
    const ort_build_options *options;
    const ort_arrangement *arrangement;
    const ort_buffer *provenance;
    ort_build_progress progress;
    ort_rows *sorted; /* the events, if they change their order */
} rewriting;

static void show_progress(void *context, double done) {
    rewriting *self = context;
    self->progress.done = done;
    if (self->options->on_progress) self->options->on_progress(self->options->context, &self->progress);
}

static uint64_t rewrite_events(rewriting *self, ort_dataset *from, ort_dataset *into) {
    ort_scope *scope = self->scope;
    ort_error *err = ort_scope_error(scope);
    ort_table_options options = ort_build_table_options(self->options, self->arrangement->provenance);
    if (!options.append || !into->version) options.leaf_rows = self->arrangement->layouts->leaf_shape[0];
    ort_event_choice all = ort_choose_all_events(scope, from, true, NULL);
    ort_rows *rows = self->sorted ? self->sorted : ort_rows_of_events(scope, &all);
    ort_rows_describe(rows);
    const json_t *renames = options.append ? ort_renames_of(ort_scope_provenance(scope, from)) : NULL;
    ort_table_writer *writer = ort_open_revising_writer(scope, into, &options, &rows->batch, renames);
    ORTHANT_DO(scope, ort_table_writer_declare(writer, &rows->batch, rows->name, err));
    for (const ort_batch *batch; (batch = ort_rows_next(rows));) {
        ORTHANT_DO(scope, ort_table_writer_add(writer, batch, err));
        self->progress.rows_added = rows->given;
        double done = (double)rows->given / (double)ort_dataset_rows(from);
        show_progress(self, self->sorted ? (1 + done) / 2 : done);
    }
    ORTHANT_DO(scope, ort_table_writer_commit(writer, self->provenance, err));
    return ort_table_writer_size(writer).bytes_written;
}

/* `layouts` are in the order of the columns. */
static uint64_t write_cells(rewriting *self, ort_dataset *from, ort_dataset *into, const ort_layout *layouts,
                            ort_grid_options options) {
    ort_scope *scope = self->scope;
    ort_error *err = ort_scope_error(scope);
    options.layouts = layouts;
    options.memory = ort_rewriting_memory(self->options->memory);
    options.threads = scope->threads;
    options.on_progress = show_progress;
    options.context = self;
    ort_grid *grid;
    uint64_t bytes = 0;
    ORTHANT_DO(scope, ort_grid_of_dataset(from, scope->threads, &grid, err));
    ort_status status = ort_grid_write(into, grid, &options, self->provenance, &bytes, err);
    grid->close(grid); /* now, for the sake of its cache */
    ORTHANT_DO(scope, status);
    return bytes;
}

/* From maps to series, each slab that memory holds needs a little of every map. So a first pass may cut the maps into
 * pieces that each go to one slab. Gives the variable's own layout where that would not pay. */
static ort_layout halfway(const rewriting *self, const ort_dataset *from, const ort_column *variable,
                          const ort_layout *target) {
    const ort_layout *source = &variable->layout;
    unsigned level = ort_slab_level(target, variable->dtype, ort_rewriting_memory(self->options->memory));
    ort_box slab = ort_layout_box(target, level, 0), leaf = ort_layout_box(source, 0, 0);
    ort_layout pieces = *source;
    double decodings = 1;
    pieces.split_count = 0;
    for (unsigned d = source->dimensions; slab.cells && d--;) {
        if (slab.size[d] >= leaf.size[d]) continue;
        decodings *= ceil((double)leaf.size[d] / (double)slab.size[d]);
        for (uint64_t length = pieces.leaf_shape[d] = slab.size[d]; length < leaf.size[d]; length *= 2)
            pieces.splits[pieces.split_count++] = (uint8_t)d;
    }
    return decodings > MOST_DECODINGS ? ort_layout_completed(self->scope, from, variable, &pieces) : *source;
}

static uint64_t rewrite_grid(rewriting *self, ort_dataset *from, ort_dataset *into) {
    ort_scope *scope = self->scope;
    ort_layout *between = ort_scope_zeroed(scope, from->column_count, sizeof *between);
    bool twice = false;
    for (size_t i = 0; i < from->column_count; i++) {
        const ort_column *variable = ort_scope_column(scope, from, i);
        between[i] = halfway(self, from, variable, &self->arrangement->layouts[i]);
        for (unsigned d = 0; d < variable->facts.rank; d++)
            twice |= between[i].leaf_shape[d] != variable->layout.leaf_shape[d];
    }
    const ort_words *bounds = &self->options->grid.error_bounds;
    ort_grid_options options = {.transform = self->options->grid.transform};
    for (size_t i = 0; i < bounds->count; i++)
        options.error_bounds =
            ort_scope_print(scope, "%s%s%s", i ? options.error_bounds : "", i ? "," : "", bounds->items[i]);
    ORTHANT_DO(scope, ort_grid_follow_packing(self->arrangement->provenance, self->options->memory, &options,
                                              ort_scope_error(scope)));
    if (twice) {
        ort_output *scratch = ort_output_scratch(scope, &(ort_output){0});
        write_cells(self, from, scratch->dataset, between, (ort_grid_options){.spread = -1});
        from = ort_scope_dataset(scope, scratch->location);
    }
    return write_cells(self, from, into, self->arrangement->layouts, options);
}

uint64_t ort_rewrite(ort_scope *scope, ort_dataset *from, ort_dataset *into, const ort_arrangement *arrangement,
                     const ort_build_options *options) {
    ort_rows *sorted = options->sort_by ? ort_sorted_events(scope, from, options) : NULL;
    if (sorted) {
        ort_arrangement after = {arrangement->layouts,
                                 ort_sorted_provenance(scope, from, into, arrangement->provenance, options)};
        arrangement = ort_scope_copy(scope, &after, sizeof after);
    }
    ort_buffer *provenance = ort_scope_buffer(scope);
    ort_provenance_write(arrangement->provenance, provenance);
    ORTHANT_DO(scope, ort_buffer_status(provenance, ort_scope_error(scope)));
    rewriting self = {scope, options, arrangement, provenance, {.is_grid = from->is_grid}, sorted};
    return (from->is_grid ? rewrite_grid : rewrite_events)(&self, from, into);
}
