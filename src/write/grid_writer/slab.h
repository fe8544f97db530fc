/* slab.h: encodes, packs and indexes a slab: a subtree of one variable whose cells are in memory at once. */
#pragma once

#include "base/extensions.h"
#include "dataset/column.h"
#include "tree/cells.h"
#include "tree/order.h"
#include "write/grid_writer/packs.h"

typedef struct ort_slab_leaf {
    ort_entry entry;      /* empty if there is nothing to add to the index */
    bool to_encode;       /* the leaf needs a new chunk; otherwise `entry` is an earlier version's */
    int encoder;          /* the thread whose buffer holds the chunk until it is in a pack */
    double earlier_error; /* the lossy error of its cells that an earlier version stored */
} ort_slab_leaf;

/* A leaf that was only partly filled before this append, and still is. */
typedef struct ort_growing_leaf {
    size_t place; /* its index among the slab's leaves */
    ort_entry earlier;
} ort_growing_leaf;

/* Which new cells the lossy codec may round. Cells that were rounded before stay, so that errors never accumulate. */
typedef enum ort_moves { ORTHANT_MOVES_NONE, ORTHANT_MOVES_ALL, ORTHANT_MOVES_OFF_LATTICE } ort_moves;

typedef struct ort_slab_loss {
    ort_moves moves;
    double inherited;    /* the error that the new cells already have */
    uint64_t first_step; /* where the new cells start along the growing dimension */
} ort_slab_loss;

typedef struct ort_slab {
    unsigned level;
    uint64_t code;
    ort_slab_loss loss;
    bool is_last_band;  /* whether this is the last of the bands of steps in which a large slab arrives */
    ort_buffer leaves;  /* an ort_slab_leaf for each code in the subtree, even outside the grid */
    ort_buffer growing; /* an ort_growing_leaf for each partly filled leaf to encode */
    ort_cells cells;    /* the cells of all the leaves to encode, held in `data` and `states` */
    ort_buffer data, states;
    ort_buffer hints; /* an ort_cell_hints for each step of `cells` along the growing dimension; or empty */
    /* If `at` is not NULL: chunks that a cluster node has already encoded, used instead of `cells`. Held in `data`. */
    ort_cursor chunks;
} ort_slab;

/* Encodes and stores slabs. Set `packs`, `order`, `spread` and `threads`, and leave the rest zero. */
typedef struct ort_slab_writer {
    ort_pack_writer *packs;
    ort_order order;
    double spread;
    int threads;
    struct ort_leaf_encoder *encoders;              /* one for each thread */
    const ort_extension *location_code, *criterion; /* if set, these replace `order` and `spread` */
    ort_buffer placing, keys;
    ort_buffer waiting; /* the entries of earlier bands, kept so that the index gets them in code order */
} ort_slab_writer;

/* Sets the row and slice lengths in `hints` from the shape of a box, for the codec's prediction. */
void ort_hint_shape(unsigned rank, const ort_box *box, ort_cell_hints *hints);

/* Sets the writer's chunk order and split criterion by name. Either may be NULL for the default. */
ORTHANT_MUST_USE ort_status ort_slab_writer_choose(ort_slab_writer *writer, const char *order, const char *criterion,
                                                   ort_error *err);

/* Encodes the slab into packs, adds its leaves to `index`, and updates the digest of `column`. */
ORTHANT_MUST_USE ort_status ort_slab_write(ort_slab_writer *writer, ort_slab *slab, ort_column *column,
                                           ort_index_builder *index, ort_error *err);
/* On a cluster node: encodes the slab without storing it, and appends the chunks and their statistics to `out`. */
ORTHANT_MUST_USE ort_status ort_slab_encode(ort_slab_writer *writer, ort_slab *slab, const ort_column *column,
                                            ort_buffer *out, ort_error *err);
void ort_slab_writer_free(ort_slab_writer *writer);
void ort_slab_free(ort_slab *slab);
