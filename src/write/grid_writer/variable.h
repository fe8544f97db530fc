/* variable.h: writes variables a slab at a time, reading each slab while the one before is encoded. */
#pragma once

#include "write/grid_writer.h"
#include "write/grid_writer/slab.h"

/* Where a variable's cells come from. With neither a source nor an earlier version they are missing. */
typedef struct ort_variable_plan {
    ort_column *column;              /* its stream is to be filled in */
    const ort_column *earlier;       /* holds the steps before `first_step`; may be NULL */
    const ort_grid_variable *source; /* holds the steps from there on; may be NULL */
    uint64_t first_step;             /* along the layout's growing dimension */
} ort_variable_plan;

/* The steps of a slab that are in memory at once: usually all. */
typedef struct ort_band {
    uint64_t level, code, first_step, steps;
} ort_band;

/* Set the first four members and leave the rest zero. */
typedef struct ort_variable_writer {
    ort_grid *grid;
    const ort_grid_options *options;
    ort_slab_writer slab_writer;
    double cells_to_read; /* in all the variables */
    double cells_read;
    ort_slab slabs[2];
    ort_buffer spare_data, spare_states;
    /* If not NULL, it sets the slab's `chunks` for each band that ort_variable_list_bands gave, in that order. */
    ort_status (*take_band)(void *taker, const ort_variable_plan *plan, ort_slab *slab, ort_error *err);
    void *taker;
} ort_variable_writer;

/* Of the largest subtree whose cells a writer with `memory` can hold at once. */
unsigned ort_slab_level(const ort_layout *layout, ort_dtype dtype, uint64_t memory);

ORTHANT_MUST_USE ort_status ort_variable_write(ort_variable_writer *writer, const ort_variable_plan *plan,
                                               ort_error *err);
/* Adds to `out` the bands that have cells of the source. It reads nothing. */
ORTHANT_MUST_USE ort_status ort_variable_list_bands(ort_variable_writer *writer, const ort_variable_plan *plan,
                                                    ort_buffer *out, ort_error *err);
/* Reads one of those, and gives it to ort_slab_encode. `store` is that of the plan's earlier version. */
ORTHANT_MUST_USE ort_status ort_variable_encode_band(ort_variable_writer *writer, const ort_variable_plan *plan,
                                                     ort_slab_loss loss, ort_band band, ort_store *store,
                                                     ort_buffer *out, ort_error *err);
void ort_variable_writer_free(ort_variable_writer *writer);
