/* variable.h: writes a grid's variables one slab (a subtree) at a time, reading each while the last is encoded. */
#pragma once

#include "write/grid_writer.h"
#include "write/grid_writer/slab.h"

/* Where a variable's cells come from. With neither a source nor an earlier version they are missing. */
typedef struct ort_variable_plan {
    ort_column *column;              /* the column to write; its stream is filled in */
    const ort_column *earlier;       /* holds the steps before `first_step`; may be NULL */
    const ort_grid_variable *source; /* holds the steps from there on; may be NULL */
    uint64_t first_step;             /* along the layout's growing dimension */
} ort_variable_plan;

/* The steps of one slab that are in memory at once. Usually one band is the whole slab. */
typedef struct ort_band {
    uint64_t level, code, first_step, steps;
} ort_band;

/* Writes variables. Set `grid`, `options`, `slab_writer` and `cells_to_read`, and leave the rest zero. */
typedef struct ort_variable_writer {
    ort_grid *grid;
    const ort_grid_options *options;
    ort_slab_writer slab_writer;
    double cells_to_read; /* the total over all variables, for reporting progress */
    double cells_read;
    ort_slab slabs[2];
    ort_buffer spare_data, spare_states;
    /* If set, supplies each band's ready-made `chunks`, in the order of ort_variable_list_bands, instead of reading. */
    ort_status (*take_band)(void *taker, const ort_variable_plan *plan, ort_slab *slab, ort_error *err);
    void *taker;
} ort_variable_writer;

/* Returns the level of the largest subtree whose cells a writer with `memory` bytes can hold at once. */
unsigned ort_slab_level(const ort_layout *layout, ort_dtype dtype, uint64_t memory);

ORTHANT_MUST_USE ort_status ort_variable_write(ort_variable_writer *writer, const ort_variable_plan *plan,
                                               ort_error *err);
/* Appends an ort_band to `out` for each band that needs cells from the plan's source. It reads nothing. */
ORTHANT_MUST_USE ort_status ort_variable_list_bands(ort_variable_writer *writer, const ort_variable_plan *plan,
                                                    ort_buffer *out, ort_error *err);
/* Reads and encodes one listed band, and appends its chunks to `out`. `store` holds the plan's earlier version. */
ORTHANT_MUST_USE ort_status ort_variable_encode_band(ort_variable_writer *writer, const ort_variable_plan *plan,
                                                     ort_slab_loss loss, ort_band band, ort_store *store,
                                                     ort_buffer *out, ort_error *err);
void ort_variable_writer_free(ort_variable_writer *writer);
