/* grid_writer.h: stores a grid as the next version of a dataset. */
#pragma once

#include <jansson.h>

#include "formats/grid.h"

typedef enum ort_grid_change {
    ORTHANT_GRID_ANEW,   /* the version holds this grid alone */
    ORTHANT_GRID_APPEND, /* its steps follow the dataset's along the growing dimension; see below */
    ORTHANT_GRID_ADD,    /* its variables join the dataset's, on dimensions of the same names and lengths */
} ort_grid_change;

/* Whether the cells have the errors that their variables' facts give. Files that join a dataset take on its facts. */
typedef enum ort_grid_cells { ORTHANT_AS_DESCRIBED, ORTHANT_ORIGINALS, ORTHANT_SOME_ORIGINALS } ort_grid_cells;

/* The texts are the user's, and are checked here; any may be NULL. */
typedef struct ort_grid_options {
    ort_grid_change change;
    const char *leaf_shape, *scheme, *order;
    uint64_t leaf_cells; /* 0: the default */
    double spread;       /* a node whose values differ by no more is not split; negative: every node is */
    uint64_t memory;     /* for the writer's own buffers */
    int threads;
    void (*on_progress)(void *context, double done); /* may be NULL; called on the caller's thread */
    void *context;
    bool deferring;           /* leave out the values of fields of floats: see dataset/deferred.h */
    const char *const *names; /* if there are any, only these variables are written */
    size_t name_count;
    uint64_t pack_bytes;                  /* 0: the dataset's if its variables stay, or else the default */
    const char *error_bounds, *transform; /* "tas=0.1,pr=1e-6" */
    ort_grid_cells cells;
    const char *criterion; /* a registered one, in place of `spread` */
    /* If not NULL, the grid is a dataset's, which can be read in any order; and these are the new layouts, in the order
     * of the names. */
    const ort_layout *layouts;
    uint64_t replaced_steps; /* an append writes over this many of the dataset's last steps, and has at least as many */
    const struct ort_grid_hosting *hosting; /* if not NULL, a cluster reads and encodes: see grid_writer/hosted.h */
    bool takes_attributes;                  /* an append gives the variables that it extends the grid's attributes */
} ort_grid_options;

/* Sets the options that a provenance keeps, and borrows their texts. Fails if one names an extension that is absent. */
ORTHANT_MUST_USE ort_status ort_grid_follow_packing(const json_t *provenance, uint64_t memory,
                                                    ort_grid_options *options, ort_error *err);
/* With no `chosen` size, the default. */
uint64_t ort_grid_pack_bytes(uint64_t chosen, uint64_t memory);

/* For an append, the caller has matched the other axes and put times in the dataset's units. Variables without the
 * growing dimension that the dataset has already are not read; one that either side lacks is missing there.
 * `dataset` is from ort_dataset_open_to_write. */
ORTHANT_MUST_USE ort_status ort_grid_write(ort_dataset *dataset, ort_grid *grid, const ort_grid_options *options,
                                           const ort_buffer *provenance, uint64_t *bytes_written, ort_error *err);
