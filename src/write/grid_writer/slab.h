/* slab.h: a subtree of one variable whose cells are in memory, and its way into chunks, packs and the index. */
#pragma once

#include "base/extensions.h"
#include "dataset/column.h"
#include "tree/cells.h"
#include "tree/order.h"
#include "write/grid_writer/packs.h"

typedef struct ort_slab_leaf {
    ort_entry entry;      /* empty if there is nothing to add to the index */
    bool to_encode;       /* otherwise the entry is an earlier version's */
    int encoder;          /* whose bytes hold the chunk, until it is in a pack */
    double earlier_error; /* of its cells that an earlier version has */
} ort_slab_leaf;

/* A leaf that was partial before this append, and still is. */
typedef struct ort_growing_leaf {
    size_t place; /* in its slab */
    ort_entry earlier;
} ort_growing_leaf;

/* Which of the new cells are rounded. Those that were rounded before stay, so that errors never pile up. */
typedef enum ort_moves { ORTHANT_MOVES_NONE, ORTHANT_MOVES_ALL, ORTHANT_MOVES_OFF_LATTICE } ort_moves;

typedef struct ort_slab_loss {
    ort_moves moves;
    double inherited;    /* the error that the new cells come with */
    uint64_t first_step; /* of the new cells, along the growing dimension */
} ort_slab_loss;

typedef struct ort_slab {
    unsigned level;
    uint64_t code;
    ort_slab_loss loss;
    bool is_last_band;  /* a large slab comes in several bands of steps, each with only its own leaves */
    ort_buffer leaves;  /* an ort_slab_leaf for each code, padding included */
    ort_buffer growing; /* an ort_growing_leaf for each such one to encode */
    ort_cells cells;    /* of all the leaves to encode; in the next two buffers */
    ort_buffer data, states;
    ort_buffer hints; /* an ort_cell_hints for each step of `cells` along the growing dimension; or empty */
    /* If `at` is not NULL: what ort_slab_encode gave elsewhere, in place of cells. It lies in `data`. */
    ort_cursor chunks;
} ort_slab;

/* Set the first four members and leave the rest zero. */
typedef struct ort_slab_writer {
    ort_pack_writer *packs;
    ort_order order;
    double spread;
    int threads;
    struct ort_leaf_encoder *encoders;              /* one for each thread */
    const ort_extension *location_code, *criterion; /* in place of `order` and `spread`; may be NULL */
    ort_buffer placing, keys;
    ort_buffer waiting; /* the entries of the bands so far, since the index takes them in the order of their codes */
} ort_slab_writer;

/* Tells the codecs how the cells of a box lie. */
void ort_hint_shape(unsigned rank, const ort_box *box, ort_cell_hints *hints);

/* By their names, which may be NULL. */
ORTHANT_MUST_USE ort_status ort_slab_writer_choose(ort_slab_writer *writer, const char *order, const char *criterion,
                                                   ort_error *err);

/* Adds the slab's leaves to `index`, and their chunks to the digest of `column`. */
ORTHANT_MUST_USE ort_status ort_slab_write(ort_slab_writer *writer, ort_slab *slab, ort_column *column,
                                           ort_index_builder *index, ort_error *err);
/* Only encodes them, and adds the chunks and their abstracts to `out`. */
ORTHANT_MUST_USE ort_status ort_slab_encode(ort_slab_writer *writer, ort_slab *slab, const ort_column *column,
                                            ort_buffer *out, ort_error *err);
void ort_slab_writer_free(ort_slab_writer *writer);
void ort_slab_free(ort_slab *slab);
